import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { localZone, zoneOf } from "../time.ts";
import { Loaded, Problem } from "./basics.tsx";
import type { Column } from "./columns.tsx";

const rowsPerDownload = 100_000;

export function Table<Row>({
  columns,
  rows,
  zone = localZone,
}: {
  columns: Column<Row>[];
  rows: Row[];
  zone?: string;
}): ReactNode {
  const shown = columns.filter(({ view }) => view && rows.some((row) => view(row, zone)));
  const classOf = (column: Column<Row>): string =>
    column.isNumber ? "number" : column.isTime ? "time" : "";
  return (
    <table>
      <thead>
        <tr>
          {shown.map((column) => (
            <th key={column.title} className={classOf(column)}>
              {column.title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, at) => (
          <tr key={(row as { id?: string }).id ?? at}>
            {shown.map((column) => (
              <td key={column.title} className={classOf(column)} data-title={column.title}>
                {column.view?.(row, zone)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

type ReadPage<Row> = (page: {
  page_size: number;
  page_token: string;
}) => Promise<[rows: Row[], nextToken?: string]>;

async function readAll<Row>(read: ReadPage<Row>): Promise<Row[]> {
  const all: Row[] = [];
  for (let page_token = ""; ; ) {
    const [rows, next] = await read({ page_size: 1000, page_token });
    if (all.push(...rows) > rowsPerDownload)
      throw new Error(
        `A download holds at most ${rowsPerDownload.toLocaleString()} rows. Choose fewer days.`,
      );
    if (!next) return all;
    page_token = next;
  }
}

export function Listing<Row>(props: {
  name: string;
  // All that `read` depends on.
  filters?: Record<string, string>;
  read: ReadPage<Row>;
  columns: Column<Row>[];
  empty: ReactNode;
  downloads?: boolean;
  // The server lists no more than this many of the oldest.
  most?: number;
  pageSize?: number;
  refreshSeconds?: number;
}): ReactNode {
  const { name, filters, read, columns, pageSize = 50, refreshSeconds = 0 } = props;
  const query = useInfiniteQuery({
    queryKey: [name, filters],
    queryFn: ({ pageParam }) => read({ page_size: pageSize, page_token: pageParam }),
    initialPageParam: "",
    getNextPageParam: ([, next]) => next || null,
    select: ({ pages }) => pages.flatMap(([rows]) => rows),
    refetchInterval: refreshSeconds * 1000,
  });
  const download = useMutation({
    mutationFn: async () => {
      const [{ saveSheet }, rows] = await Promise.all([import("../sheet.ts"), readAll(read)]);
      await saveSheet(name, columns, rows, zoneOf(filters?.zone));
    },
  });
  return (
    <Loaded query={query}>
      {(rows) =>
        rows.length === 0 && !query.hasNextPage ? (
          <p className="empty">{props.empty}</p>
        ) : (
          <div className="listing">
            {props.downloads && (
              <div className="buttons">
                <button type="button" onClick={() => download.isPending || download.mutate()}>
                  {download.isPending ? "Preparing the file…" : "Download XLSX"}
                </button>
              </div>
            )}
            <Problem error={download.error} />
            {rows.length === props.most && (
              <p className="note waiting">
                Only the oldest {props.most.toLocaleString()} are listed. More appear as these are
                dealt with.
              </p>
            )}
            <Table columns={columns} rows={rows} zone={zoneOf(filters?.zone)} />
            {query.hasNextPage && (
              <button
                type="button"
                className="more"
                onClick={() => query.fetchNextPage({ cancelRefetch: false })}
              >
                {query.isFetchingNextPage ? "Loading…" : "Show more"}
              </button>
            )}
          </div>
        )
      }
    </Loaded>
  );
}
