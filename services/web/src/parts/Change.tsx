// A change is previewed in a dialog, applied, and then reported in a receipt that can undo it. The dialog and the
// receipt belong to the frame, because the row that holds a change's button is often refreshed or removed by it.
import { useMutation, useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { createContext, type ReactNode, use, useEffect, useId, useRef, useState } from "react";
import { cache, get, useRead } from "../api/client";
import "../styles/change.css";
import { Failure, Notice, Spinner } from "./basics";

/** What a change did, and how to take it back. */
export type Done = { said: ReactNode; undo?: () => Promise<unknown> };
/** What a dry run found, and how to go ahead. Without `apply`, there is nothing to do. */
export type Plan = { effect: ReactNode; apply?: (reason: string) => Promise<Done> };

export type ChangeRequest = {
  title: string;
  /** This names the button that goes ahead. */
  verb: string;
  needs: "read" | "edit" | "admin";
  /** Inputs with a `name`, whose values `preview` gets. Without any, the preview starts at once. */
  fields?: ReactNode;
  asksReason?: boolean;
  preview: (form: FormData) => Promise<Plan>;
};

const OpenChange = createContext<(request: ChangeRequest) => void>(() => {});

type ChangeProps = ChangeRequest & { children?: ReactNode; label?: string; className?: string };

/** The button that starts a change. It shows `children` or else the verb, and `label` names it for screen readers. */
export function Change({ children, label, className = "button", ...request }: ChangeProps) {
  const open = use(OpenChange);
  return (
    <button type="button" className={className} aria-haspopup="dialog" aria-label={label} onClick={() => open(request)}>
      {children ?? request.verb}
    </button>
  );
}

export function Field({ label, children }: { label: string; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is among the children
    <label className="stacked">
      {label}
      {children}
    </label>
  );
}

/** Says who has a right, or nothing if the caller has it. */
export const useWhoMay = (scope: ChangeRequest["needs"]) => useRead("/tokens/self").data?.whoMay[scope];

let receiptCount = 0;

export function ChangeFrame({ children }: { children: ReactNode }) {
  const [request, setRequest] = useState<ChangeRequest>();
  const [receipt, setReceipt] = useState<Done & { id: number }>();
  const onDone = (done: Done) => setReceipt({ ...done, id: ++receiptCount });
  return (
    <OpenChange value={setRequest}>
      {children}
      {request && <Dialog request={request} onDone={onDone} onClose={() => setRequest(undefined)} />}
      <div className="receipts" role="log" aria-label="Changes made">
        {receipt && <Receipt key={receipt.id} {...receipt} dismiss={() => setReceipt(undefined)} />}
      </div>
    </OpenChange>
  );
}

type DialogProps = { request: ChangeRequest; onDone: (done: Done) => void; onClose: () => void };

function Dialog({ request, onDone, onClose }: DialogProps) {
  const { title, verb, needs, fields, asksReason } = request;
  const [titleId, dialog] = [useId(), useRef<HTMLDialogElement>(null)];
  const whoMay = useWhoMay(needs);
  const close = () => dialog.current?.close();
  const preview = useMutation({ mutationFn: request.preview, gcTime: 0 });
  const applying = useMutation({
    mutationFn: async (reason: string) => preview.data?.apply?.(reason),
    onSuccess(done) {
      if (done) onDone(done);
      close();
    },
    // A refusal may mean that the page and the plan are out of date.
    onError() {
      preview.reset();
      cache.invalidateQueries({ predicate: isRead });
    },

    gcTime: 0,
  });
  useEffect(() => {
    dialog.current?.showModal();
    if (!fields && !whoMay) preview.mutate(new FormData());
  }, []);
  const plan = preview.data;

  function submit(form: FormData) {
    if (plan?.apply) return applying.mutate(String(form.get("reason") ?? "").trim());
    applying.reset();
    preview.mutate(form);
  }

  return (
    <dialog ref={dialog} className="card change" aria-labelledby={titleId} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault(); // A form's `action` would empty its fields.
          submit(new FormData(event.currentTarget));
        }}
      >
        <h2 id={titleId}>{title}</h2>
        {whoMay && <Notice>{whoMay}</Notice>}
        {!whoMay && fields && (
          <fieldset disabled={applying.isPending} onChange={() => preview.reset()}>
            {fields}
          </fieldset>
        )}
        {preview.isPending && <Spinner />}
        {plan && <section aria-label="What it will do">{plan.effect}</section>}
        {plan?.apply && asksReason && (
          <Field label="Reason (optional)">
            <input name="reason" autoComplete="off" />
          </Field>
        )}
        <Failure error={preview.error ?? applying.error} />
        <footer>
          <button type="button" className="button" onClick={close}>
            {whoMay || (plan && !plan.apply) ? "Close" : "Cancel"}
          </button>
          {!whoMay && (!plan || plan.apply) && (
            <button type="submit" className="button primary" disabled={preview.isPending || applying.isPending}>
              {plan ? verb : "Preview"}
            </button>
          )}
        </footer>
      </form>
    </dialog>
  );
}

const CATCHING_UP = "catching up";
const isRead = ({ queryKey }: { queryKey: readonly unknown[] }) => queryKey[0] !== CATCHING_UP;

/** Lineage follows a change in the background, so the page is read again once the server has caught up. */
async function catchUp() {
  await cache.invalidateQueries({ predicate: isRead });
  const { caughtUp, lost } = await get("/status/wait");
  await cache.invalidateQueries({ predicate: isRead });
  return caughtUp || lost > 0;
}

function Receipt({ id, said, undo, dismiss }: Done & { id: number; dismiss: () => void }) {
  const undoing = useMutation({ mutationFn: async () => undo?.(), gcTime: 0 });
  const caughtUp = useQuery({
    queryKey: [CATCHING_UP, id, undoing.isSuccess],
    queryFn: catchUp,
    staleTime: Number.POSITIVE_INFINITY,
    refetchInterval: (query) => !query.state.data && 1000,
  }).data;
  return (
    <div className="card receipt" aria-busy={!caughtUp}>
      <div>
        {undoing.isSuccess ? <p>Undone: {said}</p> : <p>{said}</p>}
        {!caughtUp && <small className="muted">Lineage is being brought up to date…</small>}
        <Failure error={undoing.error} />
      </div>
      {undo && !undoing.isSuccess && (
        <button type="button" className="button" disabled={undoing.isPending} onClick={() => undoing.mutate()}>
          Undo
        </button>
      )}
      <button type="button" className="icon-button" aria-label="Dismiss" onClick={dismiss}>
        <X aria-hidden />
      </button>
    </div>
  );
}
