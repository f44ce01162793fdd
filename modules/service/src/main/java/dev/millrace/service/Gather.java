package dev.millrace.service;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Waits for several answers. */
public final class Gather {
    private Gather() {}

    /** Starts the work for each input in order, and calls back once, with the results in that order. */
    public static <T, R> void all(List<T> inputs, BiConsumer<T, Consumer<R>> work, Consumer<List<R>> callback) {
        List<R> results = new ArrayList<>(Collections.nCopies(inputs.size(), null));
        int[] missing = {inputs.size()};
        for (int i = 0; i < inputs.size(); i++) {
            int index = i;
            work.accept(inputs.get(i), result -> {
                results.set(index, result);
                if (--missing[0] == 0) {
                    callback.accept(results);
                }
            });
        }
        if (inputs.isEmpty()) {
            callback.accept(results);
        }
    }
}
