package dev.millrace.grpc;

import dev.millrace.broker.Fetched;
import dev.millrace.broker.Subscription;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.PartitionRecords;
import dev.millrace.service.Service;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The records of a stream's partitions, a response at a time. It polls only when all that the last poll brought has gone. */
final class Feed {
    /** The most that a partition's entry takes in a response besides its topic's name and its records. */
    private static final int ENTRY_BYTES = 64;

    private static final int HISTORY_STEP_BYTES = 18;

    /** A response ends once this much has been compressed anew for it, since that holds the loop. */
    private static final int REWRITTEN_BYTES_MAX = 64 << 10;

    /**
     * What a stream is fed.
     *
     * @param listsIdle whether a partition with no records gets an entry when its offsets change
     */
    record Style(boolean wantsBatches, int partitionMaxBytes, boolean listsIdle) {}

    /** A partition's part of a response. The bookmark is just past it. */
    record Entry(Bookmark bookmark, PartitionRecords records) {}

    private static final class Reader {
        final String topic;
        final Bookmark bookmark;
        History sentHistory = History.NONE;

        @Nullable
        Delivery unsent;

        Reader(String topic, Bookmark bookmark) {
            this.topic = topic;
            this.bookmark = bookmark;
        }

        void dropUnsent() {
            if (unsent != null) {
                unsent.close();
                unsent = null;
            }
        }
    }

    private final Style style;
    private final Runnable onPolled;
    private final Subscription subscription;
    private final Bookmark.Reading reading;
    private final Map<PartitionId, Reader> readers = new HashMap<>();

    /** Readers in the order in which they are served. One that has been removed has nothing unsent. */
    private final Queue<Reader> due = new ArrayDeque<>();

    private boolean polling;

    Feed(Service service, Call<?> call, Style style, Runnable onPolled) {
        this.style = style;
        this.onPolled = onPolled;
        subscription = service.routedLogs().subscribe();
        reading = new Bookmark.Reading(service, call, subscription, style.partitionMaxBytes);
    }

    /** Adds the partition anew, to be read once its bookmark is started. If it fails, it is out of the feed again. */
    Bookmark add(String topic, PartitionId partition, int leaderEpoch, Consumer<Error> onFailed) {
        remove(partition);
        var bookmark = new Bookmark(reading, partition, leaderEpoch, error -> {
            remove(partition);
            onFailed.accept(error);
        });
        readers.put(partition, new Reader(topic, bookmark));
        return bookmark;
    }

    /** No more of the partition will be sent. */
    void remove(PartitionId partition) {
        Reader reader = readers.remove(partition);
        if (reader != null) {
            reader.dropUnsent();
            reader.bookmark.close();
        }
    }

    boolean contains(PartitionId partition) {
        return readers.containsKey(partition);
    }

    boolean isEmpty() {
        return readers.isEmpty();
    }

    boolean hasUnsent() {
        return nextUnsent() != null;
    }

    /** Does nothing while a poll is waiting, or records are unsent. */
    void poll(int minBytes, int maxBytes, long maxWaitMs) {
        if (!polling && !hasUnsent()) {
            polling = true;
            subscription.poll(minBytes, maxBytes, maxWaitMs, this::polled);
        }
    }

    /**
     * Hands over one response's entries, which are good until the sender returns. A poll's worth can take several, since
     * records grow as they are decompressed.
     */
    void sendSome(int maxBytes, Consumer<List<Entry>> sender) {
        List<Entry> entries = new ArrayList<>();
        List<Delivery> finished = new ArrayList<>();
        try {
            int roomBytes = maxBytes;
            int entryBytes = 0;
            int rewrittenBytes = 0;
            for (Delivery delivery = nextUnsent();
                    delivery != null
                            && entryBytes < Fields.DEFAULT_RESPONSE_BYTES
                            && rewrittenBytes < REWRITTEN_BYTES_MAX;
                    delivery = nextUnsent()) {
                int neededBytes =
                        style.wantsBatches ? delivery.fetched().batches().readableBytes() : delivery.nextRecordBytes();
                if (neededBytes > roomBytes && roomBytes < maxBytes) {
                    break;
                }
                rewrittenBytes += style.wantsBatches ? delivery.bytesToRewrite() : 0;
                Reader reader = due.element();
                PartitionRecords.Builder entry = PartitionRecords.newBuilder();
                roomBytes -= fill(entry, reader, delivery, roomBytes);
                entryBytes += ENTRY_BYTES + entry.getTopic().length() + entry.getHistoryCount() * HISTORY_STEP_BYTES;
                entries.add(new Entry(reader.bookmark, entry.build()));
                if (!style.wantsBatches && delivery.nextRecordBytes() > 0) {
                    break;
                }
                finished.add(delivery);
                reader.unsent = null;
            }
            sender.accept(entries);
        } finally {
            finished.forEach(Delivery::close);
        }
    }

    void close() {
        readers.clear();
        subscription.close();
        due.forEach(Reader::dropUnsent);
        due.clear();
    }

    private @Nullable Delivery nextUnsent() {
        while (!due.isEmpty() && due.element().unsent == null) {
            due.remove();
        }
        return due.isEmpty() ? null : due.element().unsent;
    }

    private void polled(List<Fetched> news) {
        polling = false;
        for (Fetched fetched : news) {
            Reader reader = readers.get(fetched.partition());
            if (reader == null || !reader.bookmark.accept(fetched)) {
                fetched.batches().release();
            } else if (!style.listsIdle && fetched.nextOffset() <= reader.bookmark.offset()) {
                reader.bookmark.passed(fetched, reader.bookmark.offset());
                fetched.batches().release();
            } else {
                reader.unsent = new Delivery(fetched, reader.bookmark.offset());
                due.add(reader);
                if (fetched.nextOffset() > reader.bookmark.offset()) {
                    reader.bookmark.seek(fetched.nextOffset());
                }
            }
        }
        onPolled.run();
    }

    /** Answers with the size of the records that it put in. */
    private int fill(PartitionRecords.Builder entry, Reader reader, Delivery delivery, int roomBytes) {
        Fetched fetched = delivery.fetched();
        entry.setTopic(reader.topic).setPartition(fetched.partition().index());
        entry.setOffset(delivery.offset()).setLogStart(fetched.logStart()).setHighWatermark(fetched.highWatermark());
        int sizeBytes = style.wantsBatches
                ? entry.setBatches(delivery.takeBatches()).getBatches().size()
                : delivery.takeRecords(
                        Math.min(roomBytes, style.partitionMaxBytes), Integer.MAX_VALUE, true, entry::addRecords);
        entry.setNextOffset(delivery.offset());
        reader.bookmark.passed(fetched, delivery.offset());
        if (!reader.sentHistory.equals(reader.bookmark.history())) {
            reader.sentHistory = reader.bookmark.history();
            entry.addAllHistory(reader.sentHistory.steps());
        }
        return sizeBytes;
    }
}
