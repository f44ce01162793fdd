package dev.millrace.storage;

import java.util.function.IntPredicate;

/** Binary search. */
final class Search {
    private Search() {}

    /** The length of the prefix of {@code [0, size)} for which the test holds. It must hold for nothing after. */
    static int countWhile(int size, IntPredicate test) {
        int low = 0;
        int high = size;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (test.test(middle)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
