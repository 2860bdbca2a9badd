import type { ComponentChildren } from "preact";

export interface Column<Row> {
  header: string;
  cell(row: Row): ComponentChildren;
  numeric?: boolean;
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: readonly Row[];
  rowKey: (row: Row) => string | number;
}

/** On a phone each row becomes a block, and each cell shows its own header. */
export function Table<Row>({ label, columns, rows, rowKey }: TableProps<Row>) {
  const classOf = ({ numeric }: Column<Row>) => (numeric ? "numeric" : undefined);
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.header} scope="col" class={classOf(column)}>
                {column.header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {columns.map((column) => (
                <td key={column.header} data-header={column.header} class={classOf(column)}>
                  <div>{column.cell(row) ?? <span class="muted">–</span>}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
