import { Link } from "wouter";
import { useTitle } from "./address";

export function NotFound() {
  useTitle("No such page");
  return (
    <main className="page">
      <h1>There is no page at this address</h1>
      <p>
        Search above, or <Link href="/">go to the start</Link>.
      </p>
    </main>
  );
}
