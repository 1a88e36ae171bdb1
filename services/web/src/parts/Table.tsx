import {
  createSortedRowModel,
  type RowData,
  rowSortingFeature,
  sortFn_alphanumeric,
  sortFn_basic,
  tableFeatures,
  useTable,
} from "@tanstack/react-table";
import { ArrowDown, ArrowUp, ChevronsUpDown } from "lucide-react";
import type { ReactNode } from "react";
import { Empty } from "./basics";

export type Column<T> = {
  /** No two columns of a table may have the same heading. */
  head: string;
  cell: (row: T) => ReactNode;
  /** A column that has this can be sorted. Rows without a value come last. */
  sortBy?: (row: T) => string | number | null | undefined;
  /** A `number` is aligned right, `tight` takes no spare width, and `long` breaks anywhere. */
  look?: "number" | "tight" | "long";
  /** Only screen readers get the heading, as for a column of buttons. */
  hideHead?: boolean;
};

type Props<T> = {
  /** A column that is `false` is left out. */
  columns: (Column<T> | false | undefined)[];
  rows: T[];
  /** A row keeps its state, such as half-typed text, across refreshes for as long as its key stays the same. */
  rowKey: (row: T) => string | number;
  empty?: ReactNode;
  /** The server has more rows than these, which a sorted table then points out. */
  partial?: boolean;
};

const features = tableFeatures({ rowSortingFeature, sortedRowModel: createSortedRowModel() });
const ARROWS = { asc: ArrowUp, desc: ArrowDown, none: ChevronsUpDown };
const ORDERS = { asc: "ascending", desc: "descending", none: undefined } as const;

/** Rows come in the server's order until a heading is clicked. On a narrow screen, each row becomes a block. */
export function Table<T extends RowData>({ columns: wanted, rows, rowKey, empty, partial }: Props<T>) {
  const columns = wanted.filter((column) => !!column);
  const table = useTable({
    features,
    data: rows,
    enableMultiSort: false,
    columns: columns.map(({ head, sortBy }) => ({
      id: head,
      accessorFn: (row: T) => sortBy?.(row) ?? undefined,
      enableSorting: !!sortBy,
      sortUndefined: "last" as const,
      sortFn: rows.some((row) => typeof sortBy?.(row) === "number") ? sortFn_basic : sortFn_alphanumeric,
    })),
  });
  if (!rows.length) return empty && <Empty>{empty}</Empty>;
  return (
    <div className="card table-frame stacking">
      <table>
        <thead>
          <tr>
            {columns.map(({ head, look, hideHead, sortBy }) => {
              const column = table.getColumn(head);
              const order = column?.getIsSorted() || "none";
              const Arrow = ARROWS[order];
              return (
                <th key={head} className={look} aria-sort={ORDERS[order]}>
                  {sortBy ? (
                    <button type="button" className="sort" onClick={column?.getToggleSortingHandler()}>
                      {head}
                      <Arrow aria-hidden />
                    </button>
                  ) : (
                    <span className={hideHead ? "unseen" : undefined}>{head}</span>
                  )}
                </th>
              );
            })}
          </tr>
        </thead>
        <tbody>
          {table.getRowModel().rows.map(({ original: row }) => (
            <tr key={rowKey(row)}>
              {columns.map(({ head, cell, look, hideHead }) => (
                <td key={head} className={look} data-head={hideHead ? undefined : head}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {partial && table.state.sorting.length > 0 && <p className="muted">Only the rows shown so far are sorted.</p>}
    </div>
  );
}
