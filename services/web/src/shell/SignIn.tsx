import type { ReactNode } from "react";
import { type Schema, useRead } from "../api/client";
import { signInWithToken, signOut } from "../api/session";
import { Fold, Loaded, Notice } from "../parts/basics";
import { currentPage, href, PREFIX, useTitle } from "./address";
import logo from "./logo.svg";

function Door({ title, problem, children }: { title: string; problem?: string; children: ReactNode }) {
  useTitle(title);
  return (
    <main className="sign-in">
      <div className="card">
        <img src={logo} alt="" width={40} height={40} />
        <h1>{title}</h1>
        {problem && <Notice tone="bad">{problem}</Notice>}
        {children}
      </div>
    </main>
  );
}

export function SignIn({ problem }: { problem?: string }) {
  return (
    <Door title="Sign in to Lineway" problem={problem}>
      <Loaded query={useRead("/sign-in/ways")}>
        {({ singleSignOn }) =>
          singleSignOn ? (
            <>
              <a className="button primary" href={href(`${PREFIX}/api/v1/sign-in`, { next: currentPage() })}>
                Sign in with your company account
              </a>
              <Fold summary="Use a token instead">
                <TokenForm />
              </Fold>
            </>
          ) : (
            <>
              <p className="muted">
                Open the link that <code>lineway up</code> printed, or paste a token that may read.
              </p>
              <TokenForm />
            </>
          )
        }
      </Loaded>
    </Door>
  );
}

function TokenForm() {
  return (
    <form action={(form) => signInWithToken(String(form.get("token")))}>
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
  );
}

export function NoRole({ rights, problem }: { rights: Schema["Rights"]; problem?: string }) {
  return (
    <Door title="You have no role in Lineway" problem={problem}>
      <p>
        You are signed in as <strong>{rights.name}</strong>, but none of your groups gives a role. Ask an admin to add
        you to one that does.
      </p>
      <p className="muted">Your groups: {rights.groups.join(", ") || "none"}</p>
      <button type="button" className="button" onClick={signOut}>
        Sign out
      </button>
    </Door>
  );
}
