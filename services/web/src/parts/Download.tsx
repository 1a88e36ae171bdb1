import { useMutation } from "@tanstack/react-query";
import { Download as DownloadIcon } from "lucide-react";
import { client } from "../api/client";
import { Failure } from "./basics";

const FORMATS = {
  csv: { label: "CSV", extension: "csv" },
  markdown: { label: "Markdown", extension: "md" },
  mermaid: { label: "Mermaid", extension: "mmd" },
  svg: { label: "SVG", extension: "svg" },
  png: { label: "PNG", extension: "png" },
};
export type Format = keyof typeof FORMATS;

/** Fetches a document that the server writes. A plain link would lack the header that a session needs. */
export async function getDocument(path: string, query: object) {
  const { data } = await client.GET(`/api/v1${path}` as never, { params: { query }, parseAs: "blob" } as never);
  return data as unknown as Blob;
}

function save(content: Blob, fileName: string) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(content), download: fileName });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

type Props<F> = { name: string; formats: F[]; make: (format: F) => Promise<Blob> };

/** A button for each format, which saves what `make` gives as a file called `name`. */
export function Download<F extends Format>({ name, formats, make }: Props<F>) {
  const saving = useMutation({
    async mutationFn(format: F) {
      // Excel reads a CSV file as UTF-8 only if it begins with a byte order mark.
      const made = await make(format);
      const content = format === "csv" ? new Blob(["\ufeff", made], { type: made.type }) : made;
      save(content, `${name.replaceAll(/[^\p{L}\p{N}._-]+/gu, "-").slice(0, 100)}.${FORMATS[format].extension}`);
    },
  });
  return (
    <>
      {formats.map((format) => (
        <button
          type="button"
          key={format}
          className="button"
          aria-label={`Download as ${FORMATS[format].label}`}
          disabled={saving.isPending}
          onClick={() => saving.mutate(format)}
        >
          <DownloadIcon aria-hidden /> {FORMATS[format].label}
        </button>
      ))}
      <Failure error={saving.error} />
    </>
  );
}
