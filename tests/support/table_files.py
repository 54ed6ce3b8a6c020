"""Writers of one table in each format, made independently of the readers."""

import csv
import html
import json
import re


def write_csv(path, rows, caption="", separator=",", encoding="utf-8"):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=separator).writerows([[caption], *rows] if caption else rows)


def write_tsv(path, rows, caption=""):
    write_csv(path, rows, caption, "\t")


def write_xlsx(path, rows, caption=""):
    from openpyxl import Workbook

    book = Workbook()
    for row in [[caption], *rows] if caption else rows:
        book.active.append(list(row))
    book.save(path)


def write_parquet(path, rows, caption=""):
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = [pa.array(column[1:], pa.string()) for column in zip(*rows, strict=True)]
    pq.write_table(pa.table(columns, names=list(rows[0])), path)


def write_jsonl(path, rows, caption=""):
    path.write_text(json.dumps({"caption": caption, "rows": rows}) + "\n", encoding="utf-8")


def _markup_rows(rows):
    return "".join(f"<tr>{''.join(f'<td>{html.escape(cell)}</td>' for cell in row)}</tr>\n" for row in rows)


def write_html(path, rows, caption=""):
    text = f"<table><caption>{html.escape(caption)}</caption>{_markup_rows(rows)}</table>"
    path.write_text(text, encoding="utf-8")


def write_xml(path, rows, caption=""):
    above = f"<label>Table 1</label><caption><p>{html.escape(caption)}</p></caption>"
    path.write_text(f"<table-wrap>{above}<table>{_markup_rows(rows)}</table></table-wrap>", encoding="utf-8")


def write_md(path, rows, caption=""):
    def escape(text):
        return re.sub(r"([\\`*_\[<&~|#])", r"\\\1", text)

    lines = [f"| {' | '.join(map(escape, row))} |" for row in rows]
    lines.insert(1, "|---" * len(rows[0]) + "|")
    path.write_text(f"# {escape(caption)}\n\n" + "\n".join(lines), encoding="utf-8")


def write_tex(path, rows, caption=""):
    def escape(text):
        return re.sub(r"([&%$#_{}])", r"\\\1", text)

    body = " \\\\\n".join(" & ".join(map(escape, row)) for row in rows)
    tabular = f"\\begin{{tabular}}{{{'l' * len(rows[0])}}}\n{body}\n\\end{{tabular}}"
    path.write_text(
        f"\\begin{{table}}\\caption{{{escape(caption)}}}{tabular}\\end{{table}}", encoding="utf-8"
    )


WRITERS = {
    "csv": write_csv,
    "tsv": write_tsv,
    "xlsx": write_xlsx,
    "parquet": write_parquet,
    "jsonl": write_jsonl,
    "html": write_html,
    "xml": write_xml,
    "md": write_md,
    "tex": write_tex,
}
