import { Link } from "wouter";
import { Badge } from "../parts/basics";
import { href } from "../shell/address";

export function TagLink({ tag }: { tag: string }) {
  return (
    <Link className="tag" href={href("/tags", { tag })}>
      <Badge tone="info">{tag}</Badge>
    </Link>
  );
}
