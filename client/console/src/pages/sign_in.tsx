import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Problem } from "../parts/basics.tsx";
import { Form } from "../parts/form.tsx";
import { settings } from "../settings.ts";
import { goToIssuer, signInWith } from "../sign_in.ts";

export function SignIn({ error }: { error: Error | null }): ReactNode {
  const going = useMutation({ mutationFn: goToIssuer });
  return (
    <main className="sign-in">
      <title>Sign in · Oncepay</title>
      <h1>Sign in to Oncepay</h1>
      <Problem error={going.error ?? error} />
      {settings.issuer && (
        <button type="button" className="primary" onClick={() => going.mutate()}>
          Sign in with your work account
        </button>
      )}
      <Form
        fields={[
          {
            name: "key",
            label: "API key",
            type: "password",
            required: true,
            hint: "An operator can make you one. It is kept until you close this tab.",
          },
        ]}
        submit="Sign in with the key"
        onSubmit={({ key }) => {
          if (!/^[!-~]+$/.test(key))
            throw new Error("That is not a key: it has a space or a special character.");
          signInWith(key);
          location.reload();
        }}
      />
    </main>
  );
}
