import { type ReactNode, useId, useState } from "react";
import { useSearchParams } from "wouter";
import { withoutBlanks } from "../api.ts";
import { useAccountNames } from "../caller.ts";
import { currencies } from "../money.ts";
import { localZone } from "../time.ts";
import { Problem } from "./basics.tsx";

export interface Field {
  name: string;
  label: string;
  type?: "date" | "checkbox" | "password";
  // Each is a value and its label.
  options?: string[][];
  suggestions?: string[];
  initial?: string;
  hint?: string;
  required?: boolean;
}

// By field name. A checkbox is "yes" or empty.
export type Values = Record<string, string>;

export const currencyField: Field = {
  name: "currency",
  label: "Currency",
  suggestions: currencies,
};

export function dayFields(from = "", to = ""): Field[] {
  return [
    { name: "from", label: "From", type: "date", initial: from },
    { name: "to", label: "To", type: "date", initial: to },
    {
      name: "zone",
      label: "Time zone",
      initial: localZone,
      suggestions: ["UTC", ...Intl.supportedValuesOf("timeZone")],
    },
  ];
}

export function choice(name: string, label: string, options: string[][]): Field {
  return { name, label, options: [["", "Any"], ...options] };
}

export function useAccountField(): Field {
  return choice(
    "account",
    "Account",
    useAccountNames().map((name) => [name, name]),
  );
}

function Input({
  field,
  value,
  set,
}: {
  field: Field;
  value: string;
  set: (value: string) => void;
}): ReactNode {
  const id = useId();
  const { type, options, suggestions, hint, required } = field;
  const common = { id, required, "aria-describedby": hint && `${id}-hint` };
  return (
    <div className={`field ${type ?? ""}`}>
      <label htmlFor={id}>{field.label}</label>
      {options ? (
        <select {...common} value={value} onChange={(event) => set(event.target.value)}>
          {options.map(([option, label]) => (
            <option key={option} value={option}>
              {label}
            </option>
          ))}
        </select>
      ) : type === "checkbox" ? (
        <input
          {...common}
          type={type}
          checked={value !== ""}
          onChange={(event) => set(event.target.checked ? "yes" : "")}
        />
      ) : (
        <input
          {...common}
          type={type}
          value={value}
          list={suggestions && `${id}-list`}
          autoComplete="off"
          onChange={(event) => set(event.target.value)}
        />
      )}
      {suggestions && (
        <datalist id={`${id}-list`}>
          {suggestions.map((one) => (
            <option key={one} value={one} />
          ))}
        </datalist>
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

// What `onSubmit` throws is shown, and what was typed stays.
export function Form(props: {
  fields: Field[];
  values?: Values;
  submit: string;
  onSubmit: (values: Values) => unknown;
  className?: string;
  children?: ReactNode;
}): ReactNode {
  // Edits belong to the values that they were made to: the back button brings others.
  const basis = JSON.stringify(props.values ?? {});
  const [edits, setEdits] = useState({ basis, values: {} as Values });
  if (edits.basis !== basis) setEdits({ basis, values: {} });
  const [error, setError] = useState<Error | null>(null);
  const shown = ({ name, initial }: Field): string =>
    edits.values[name] ?? props.values?.[name] ?? initial ?? "";
  const submit = async (): Promise<void> => {
    try {
      await props.onSubmit(
        Object.fromEntries(props.fields.map((field) => [field.name, shown(field).trim()])),
      );
      setError(null);
    } catch (thrown) {
      setError(thrown as Error);
    }
  };
  return (
    <form
      className={props.className}
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
      {props.fields.map((field) => (
        <Input
          key={field.name}
          field={field}
          value={shown(field)}
          set={(value) => setEdits({ basis, values: { ...edits.values, [field.name]: value } })}
        />
      ))}
      <Problem error={error} />
      <div className="buttons">
        {props.children}
        <button type="submit" className="primary">
          {props.submit}
        </button>
      </div>
    </form>
  );
}

const hasRoom = matchMedia("(width >= 760px)").matches;

// The filters' values, which live in the URL, and the form that changes them.
export function useFilters(fields: Field[]): [Values, ReactNode] {
  const [query, setQuery] = useSearchParams();
  const values = Object.fromEntries(
    fields.map(({ name, initial }) => [name, query.get(name) ?? initial ?? ""]),
  );
  return [
    values,
    <details key="filters" className="folded" open={hasRoom || fields.length < 3 || query.size > 0}>
      <summary>Filters</summary>
      <Form
        className="filters"
        fields={fields}
        values={values}
        submit="Apply"
        onSubmit={(typed) => setQuery(withoutBlanks(typed))}
      />
    </details>,
  ];
}
