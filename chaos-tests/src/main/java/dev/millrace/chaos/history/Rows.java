package dev.millrace.chaos.history;

import java.util.TreeMap;

/** A sparse table of ints that starts as zeros, with no object for a row, so that tens of millions of rows fit. */
final class Rows {
    private static final int PAGE_ROWS = 512;

    private final int width;
    private final TreeMap<Long, int[]> pages = new TreeMap<>();
    private long recentNumber = -1;
    private int[] recent = {};

    Rows(int width) {
        this.width = width;
    }

    int get(long row, int column) {
        return page(row)[cell(row, column)];
    }

    void set(long row, int column, int value) {
        page(row)[cell(row, column)] = value;
    }

    /** Takes this column and the next. */
    long getLong(long row, int column) {
        return (long) get(row, column) << Integer.SIZE | Integer.toUnsignedLong(get(row, column + 1));
    }

    void setLong(long row, int column, long value) {
        set(row, column, (int) (value >> Integer.SIZE));
        set(row, column + 1, (int) value);
    }

    /** The first row in the range whose column is not zero, or {@code end}. */
    long firstSet(int column, long start, long end) {
        for (Long number = pages.ceilingKey(start / PAGE_ROWS);
                number != null && number * PAGE_ROWS < end;
                number = pages.higherKey(number)) {
            long first = number * PAGE_ROWS;
            for (long row = Math.max(start, first); row < Math.min(end, first + PAGE_ROWS); row++) {
                if (get(row, column) != 0) {
                    return row;
                }
            }
        }
        return end;
    }

    private int[] page(long row) {
        if (row / PAGE_ROWS != recentNumber) {
            recentNumber = row / PAGE_ROWS;
            recent = pages.computeIfAbsent(recentNumber, number -> new int[PAGE_ROWS * width]);
        }
        return recent;
    }

    private int cell(long row, int column) {
        return (int) (row % PAGE_ROWS) * width + column;
    }
}
