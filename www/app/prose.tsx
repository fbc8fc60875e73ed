// A lesson's text as elements. None of it is read as HTML.
import type { ComponentChildren } from "preact";

const MARKED = /(`[^`]+`|\*\*.+?\*\*|\[[^\]]+\]\([^)]+\))/s;

function inline(text: string): ComponentChildren {
  return text.split(MARKED).map((part, at) => {
    if (at % 2 === 0) return part;
    if (part.startsWith("`")) return <code key={at}>{part.slice(1, -1)}</code>;
    if (part.startsWith("*")) return <strong key={at}>{inline(part.slice(2, -2))}</strong>;
    const [words, address] = part.slice(1, -1).split("](");
    return (
      <a key={at} href={address}>
        {inline(words)}
      </a>
    );
  });
}

export function Paragraphs({ text }: { text: string }) {
  return (
    <>
      {text.split(/\n\s*\n/).map((paragraph) => (
        <p key={paragraph}>{inline(paragraph)}</p>
      ))}
    </>
  );
}
