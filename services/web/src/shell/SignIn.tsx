import { setToken } from "../api/session";
import { Notice } from "../parts/basics";
import { useTitle } from "./address";
import logo from "./logo.svg";

export function SignIn({ problem }: { problem?: string }) {
  useTitle("Sign in");
  return (
    <main className="sign-in">
      <form className="card" action={(form) => setToken(String(form.get("token")))}>
        <img src={logo} alt="" width={40} height={40} />
        <h1>Sign in to Lineway</h1>
        <p className="muted">
          Open the link that <code>lineway up</code> printed, or paste a token with the read or admin scope.
        </p>
        {problem && <Notice tone="bad">{problem}</Notice>}
        <label className="stacked">
          Token
          {/* biome-ignore lint/a11y/noAutofocus: the page's only field */}
          <input name="token" type="password" autoComplete="off" required autoFocus />
        </label>
        <button type="submit" className="button primary">
          Sign in
        </button>
        <p className="muted">
          An admin makes one with
          <br />
          <code>lineway token create NAME --scope read</code>
        </p>
      </form>
    </main>
  );
}
