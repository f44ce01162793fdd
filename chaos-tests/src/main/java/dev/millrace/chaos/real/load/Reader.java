package dev.millrace.chaos.real.load;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Some client's consumer of all partitions of a topic under load, from offset 0. For one thread. */
interface Reader extends AutoCloseable {
    Duration POLL = Duration.ofMillis(100);

    interface Sink {
        void accept(int partition, long offset, byte @Nullable [] payload);
    }

    void seek(int partition, long offset);

    void poll(Sink sink);

    long position(int partition);

    /** By partition. */
    List<Long> endOffsets();

    @Override
    void close();
}
