package dev.millrace.chaos.history;

/**
 * How a record's key, and whether it is a tombstone, follow from its value in the history. The keys in use move on as
 * values rise, so that each key has a last word, and no later write covers up its loss.
 *
 * @param window how many keys are in use at a time
 * @param stride after how many values one key goes out of use, and another comes in
 */
public record Keying(int window, int stride) {
    private static final int TOMBSTONE_ODDS = 4;

    public int keyOf(int value) {
        return value / stride + scramble(value) / TOMBSTONE_ODDS % window;
    }

    public boolean isTombstone(int value) {
        return scramble(value) % TOMBSTONE_ODDS == 0;
    }

    private static int scramble(int value) {
        return (int) ((value * 0x9E3779B97F4A7C15L) >>> 40);
    }
}
