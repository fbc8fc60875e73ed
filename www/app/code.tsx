// JavaScript in colour.
import { useMemo, useState } from "preact/hooks";
import { SugarHigh } from "sugar-high/core";
import { tokenize } from "sugar-high/lang/javascript";
import { Button } from "../kit/controls.tsx";

export function tokensOf(code: string): [className: string, text: string][] {
  return tokenize(code, {}).map(([type, text]) => [`token-${SugarHigh.TokenTypes[type]}`, text]);
}

export function Code({ code }: { code: string }) {
  const [label, setLabel] = useState("Copy");
  const tokens = useMemo(() => tokensOf(code), [code]);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(code);
      setLabel("Copied");
    } catch {
      setLabel("The browser refused");
    }
  };
  return (
    <div class="listing">
      <div class="listing-head">
        worker.js
        <Button kind="quiet" onClick={copy}>
          {label}
        </Button>
      </div>
      <pre class="code" tabIndex={0}>
        {tokens.map(([name, text], at) => (
          <span key={at} class={name}>
            {text}
          </span>
        ))}
      </pre>
    </div>
  );
}
