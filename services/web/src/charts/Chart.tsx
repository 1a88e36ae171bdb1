import { type ReactNode, Suspense } from "react";
import "../styles/charts.css";

type Props = { title?: string; aside?: ReactNode; description: string; children: ReactNode };

/** Holds a chart's place while its code loads. A screen reader gets `description`, and the list beside it has the rest. */
export function Chart({ title, aside, description, children }: Props) {
  return (
    <figure className="card chart">
      {title && (
        <figcaption className="spread">
          <strong>{title}</strong>
          <span className="muted">{aside}</span>
        </figcaption>
      )}
      <div role="img" aria-label={description}>
        <Suspense>{children}</Suspense>
      </div>
    </figure>
  );
}
