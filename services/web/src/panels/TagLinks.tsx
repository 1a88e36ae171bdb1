import type { Schema } from "../api/client";
import { TagLink } from "../tags/TagLink";

export function TagLinks({ tags }: { tags: Schema["HeldTag"][] }) {
  return tags.map(({ tag, inherited }) => (
    <span key={tag} className="inline">
      <TagLink tag={tag} />
      {inherited && <small className="muted">inherited</small>}
    </span>
  ));
}
