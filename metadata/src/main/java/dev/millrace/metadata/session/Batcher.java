package dev.millrace.metadata.session;

import dev.millrace.metadata.ClusterLimits;
import dev.millrace.runtime.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Gathers what is added in one turn of the loop, and passes it on in as few batches as their limit allows. */
final class Batcher<T> {
    private final Loop loop;
    private final Consumer<List<T>> sender;
    private List<T> batch = new ArrayList<>();

    Batcher(Loop loop, Consumer<List<T>> sender) {
        this.loop = loop;
        this.sender = sender;
    }

    void add(T item) {
        if (batch.isEmpty()) {
            loop.execute(this::flush);
        }
        batch.add(item);
        if (batch.size() == ClusterLimits.BATCH_PARTITIONS_MAX) {
            flush();
        }
    }

    private void flush() {
        if (!batch.isEmpty()) {
            List<T> full = batch;
            batch = new ArrayList<>();
            sender.accept(full);
        }
    }
}
