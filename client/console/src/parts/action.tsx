// Every change goes through one dialog: its fields, a review in words, and then the call.
import { useIsMutating, useMutation, useQueryClient } from "@tanstack/react-query";
import { createContext, type ReactNode, use, useId, useRef, useState } from "react";
import { useLocation } from "wouter";
import { Refusal } from "../api.ts";
import { CallerContext, type Scope, useMay } from "../caller.ts";
import {
  type Change,
  forgetChange,
  newKey,
  type Outcome,
  send,
  unansweredChange,
} from "../changes.ts";
import { keyStates } from "../words.ts";
import { Copyable, Problem } from "./basics.tsx";
import { type Field, Form, type Values } from "./form.tsx";

interface Offer {
  title: string;
  fields?: Field[];
  // May throw, with words for the person.
  prepare: (values: Values) => Pick<Change, "review" | "call">;
  // Runs just before the first try, and throws if the review no longer holds.
  recheck?: () => Promise<void>;
}

const BeginContext = createContext((_offer: Offer) => {});

export function Action({
  scope,
  primary,
  ...offer
}: Offer & { scope: Scope; primary?: boolean }): ReactNode {
  const begin = use(BeginContext);
  if (!useMay()(scope)) return null;
  return (
    <button type="button" className={primary ? "primary" : ""} onClick={() => begin(offer)}>
      {offer.title}
    </button>
  );
}

function showModal(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
}

function focus(element: HTMLElement | null): void {
  element?.focus();
}

function Dialog({
  offer,
  onClose,
}: {
  offer: Offer | null;
  onClose: (done: string) => void;
}): ReactNode {
  const { user } = use(CallerContext);
  const queries = useQueryClient();
  const [, navigate] = useLocation();
  const titleId = useId();
  const prepare = (values: Values): Change | null =>
    offer && { title: offer.title, key: newKey(), ...offer.prepare(values) };
  // One that is unanswered comes first, or the same money could be moved under a second key.
  const [change, setChange] = useState(
    () => unansweredChange(user) ?? (offer?.fields ? null : prepare({})),
  );
  const [isEarlier] = useState(unansweredChange(user) !== null);
  const [typed, setTyped] = useState<Values>({});
  const close = (): void => document.querySelector("dialog")?.close();
  const isDone = useRef(false);
  const sending = useMutation<Outcome, Error, Change>({
    mutationFn: async (confirmed) => {
      if (!unansweredChange(user)) await offer?.recheck?.();
      return send(user, confirmed);
    },
    onSuccess: (outcome, { call }) => {
      isDone.current = true;
      if (call.path === "/v1/payments") navigate(`/payments/${outcome.payment?.id}`);
      if (!outcome.secret && !outcome.state) close();
    },
    onSettled: () => void queries.invalidateQueries(),
  });
  const isUnanswered = !sending.isPending && unansweredChange(user) !== null;
  const title = change?.title ?? offer?.title;
  const isRefused =
    sending.error instanceof Refusal && sending.error.status >= 400 && sending.error.status < 500;
  const doneNote = (): string => {
    if (!isDone.current) return "";
    if (isEarlier) return `The earlier change has been made, once: “${change?.review}”`;
    return /^\/v1\/(refunds|payments(?!.*redact))/.test(change?.call.path ?? "")
      ? `${title}: sent. The timeline shows how it ends.`
      : `${title}: done.`;
  };
  const back = (): void => {
    setChange(null);
    sending.reset();
  };

  const body = (): ReactNode => {
    if (!change)
      return (
        <Form
          fields={offer?.fields ?? []}
          values={typed}
          submit="Review"
          onSubmit={(values) => {
            setChange(prepare(values));
            setTyped(values);
          }}
        >
          <button type="button" onClick={close}>
            Close
          </button>
        </Form>
      );
    if (sending.data)
      return (
        <>
          <p ref={focus} tabIndex={-1}>
            {keyStates[sending.data.state ?? ""] ??
              (sending.data.secret ? "Store this secret now. It is not shown again." : "Done.")}
          </p>
          {sending.data.secret && <Copyable label="Secret" text={sending.data.secret} />}
          <div className="buttons">
            <button type="button" onClick={close}>
              Close
            </button>
          </div>
        </>
      );
    return (
      <>
        {isEarlier && offer && (
          <p className="note bad">
            What you asked for has not been started. This earlier change must be settled first.
          </p>
        )}
        <p className="review" ref={focus} tabIndex={-1}>
          {change.review}
        </p>
        <Problem error={sending.error} />
        {isUnanswered && (
          <p className="note waiting">
            This was sent, and no answer came. It may have been done. Send it again to find out: it
            cannot happen twice.
          </p>
        )}
        <div className="buttons">
          {isUnanswered && isRefused && (
            <button
              type="button"
              onClick={() => {
                forgetChange(user);
                close();
              }}
            >
              I have checked; forget it
            </button>
          )}
          {offer?.fields && !isUnanswered && !sending.isPending ? (
            <button type="button" onClick={back}>
              Back
            </button>
          ) : (
            <button type="button" disabled={sending.isPending} onClick={close}>
              Close
            </button>
          )}
          {/* The second half of a double click on Review must not confirm. */}
          <button
            type="button"
            className="primary"
            onClick={(event) => event.detail > 1 || sending.isPending || sending.mutate(change)}
          >
            {sending.isPending ? "Sending…" : isUnanswered ? "Send again" : "Confirm"}
          </button>
        </div>
      </>
    );
  };
  return (
    <dialog
      ref={showModal}
      aria-labelledby={titleId}
      closedby={sending.isPending ? "none" : "closerequest"}
      onClose={() => onClose(doneNote())}
    >
      <h2 id={titleId}>{title}</h2>
      {body()}
    </dialog>
  );
}

export function Actions({ children }: { children: ReactNode }): ReactNode {
  const { user } = use(CallerContext);
  const [path] = useLocation();
  const isSending = useIsMutating() > 0;
  const unanswered = isSending ? null : unansweredChange(user);
  const [open, setOpen] = useState<{ offer: Offer | null } | null>(unanswered && { offer: null });
  const [done, setDone] = useState({ text: "", path });
  // A dialog belongs to the page that opened it, which the back button can leave.
  if (done.path !== path) {
    setOpen(null);
    setDone({ text: "", path });
  }
  return (
    <BeginContext value={(offer) => setOpen({ offer })}>
      {unanswered && !open && (
        <p className="note waiting">
          “{unanswered.title}” got no answer, and may have been done.{" "}
          <button type="button" onClick={() => setOpen({ offer: null })}>
            Find out
          </button>
        </p>
      )}
      <div role="status">{done.text && !open && <p className="note plain">{done.text}</p>}</div>
      {children}
      {open && (
        <Dialog
          offer={open.offer}
          onClose={(text) => {
            setOpen(null);
            setDone({ text, path });
          }}
        />
      )}
    </BeginContext>
  );
}
