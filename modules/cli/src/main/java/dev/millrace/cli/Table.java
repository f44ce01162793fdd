package dev.millrace.cli;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Text in aligned columns. */
final class Table {
    /** A cell with no value. */
    static final String NONE = "-";

    private final List<List<String>> rows = new ArrayList<>();

    Table(String... headings) {
        row((Object[]) headings);
    }

    void row(Object... cells) {
        rows.add(Arrays.stream(cells)
                .map(cell -> LogLine.escape(cell.toString()))
                .toList());
    }

    /** Without a line end after the last row. */
    @Override
    public String toString() {
        int[] widths = new int[rows.get(0).size()];
        Arrays.setAll(
                widths,
                column -> rows.stream()
                        .mapToInt(row -> row.get(column).length())
                        .max()
                        .orElseThrow());
        return rows.stream().map(row -> line(row, widths)).collect(joining("\n"));
    }

    private static String line(List<String> row, int[] widths) {
        StringBuilder line = new StringBuilder();
        for (int column = 0; column < widths.length; column++) {
            line.append(row.get(column))
                    .append(" ".repeat(widths[column] - row.get(column).length() + 2));
        }
        return line.toString().stripTrailing();
    }
}
