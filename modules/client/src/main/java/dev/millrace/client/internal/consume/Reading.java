package dev.millrace.client.internal.consume;

import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.proto.v1.EpochStart;
import java.util.List;

/** One pass over one partition. A seek cancels it and starts another, so what it had prefetched is known to be stale. */
public final class Reading {
    /** In place of an offset: wherever the partition starts. */
    public static final long START = -1;

    private final TopicView topic;
    private final TopicPartition partition;
    private volatile boolean cancelled;

    /** The polling thread's: the offset after the last record handed out. */
    long position;
    /** The transport thread's: the offset after the last batch received. */
    long fetchOffset;

    /** The transport thread's: by this a new leader can tell whether it holds all that was received. */
    List<EpochStart> history = List.of();

    public Reading(TopicView topic, int index, long offset) {
        this.topic = topic;
        this.partition = new TopicPartition(topic.name(), index);
        this.position = offset;
        this.fetchOffset = offset;
    }

    public TopicView topic() {
        return topic;
    }

    public TopicPartition partition() {
        return partition;
    }

    public long position() {
        return position;
    }

    /** On the polling thread. Nothing more of it is handed out. */
    public void cancel() {
        cancelled = true;
    }

    boolean isCancelled() {
        return cancelled;
    }
}
