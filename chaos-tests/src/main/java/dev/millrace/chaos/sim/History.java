package dev.millrace.chaos.sim;

import com.google.errorprone.annotations.FormatMethod;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** All that clients have sent and been shown, and the rules that a partition's final log must keep in its light. */
public final class History {
    private final List<Write> writes = new ArrayList<>();
    private final Map<PartitionId, Map<Long, Placed>> readsByPartition = new LinkedHashMap<>();
    private final Set<Long> producerIds = new HashSet<>();

    Write newWrite(PartitionId partition, int recordCount, int valueBytes) {
        Write write = new Write(writes.size(), partition, recordCount, valueBytes);
        writes.add(write);
        reads(partition);
        return write;
    }

    void gotProducerId(long producerId) {
        require(producerIds.add(producerId), "producer id %s was given out twice", producerId);
    }

    void read(PartitionId partition, Placed batch) {
        Placed earlier = reads(partition).putIfAbsent(batch.baseOffset(), batch);
        require(
                earlier == null || earlier.equals(batch),
                "an offset of %s showed two values: %s, then %s",
                partition,
                earlier,
                batch);
    }

    void forget(UUID deletedTopicId) {
        readsByPartition.keySet().removeIf(partition -> partition.topicId().equals(deletedTopicId));
    }

    /** Those that were written to or read from. */
    List<PartitionId> partitions() {
        return List.copyOf(readsByPartition.keySet());
    }

    public long acknowledgedCount() {
        return writes.stream().filter(Write::wasAcknowledged).count();
    }

    public long refusedCount() {
        return writes.stream().filter(Write::wasRefused).count();
    }

    /** Fails unless this, the whole of the partition's log, agrees with everything that clients were told. */
    void check(PartitionId partition, List<Placed> log) {
        Map<Integer, Placed> byWrite = new HashMap<>();
        Map<Long, Write> lastByProducer = new HashMap<>();
        long end = 0;
        for (Placed batch : log) {
            Write write = writes.get(batch.writeId());
            require(write.partition().equals(partition), "%s turned up in %s", write, partition);
            require(
                    batch.baseOffset() == end && batch.end() == end + write.recordCount(),
                    "%s does not follow on from offset %s",
                    batch,
                    end);
            require(!write.wasRefused(), "%s was refused, yet is there: %s", write, batch);
            require(byWrite.put(write.id(), batch) == null, "%s is repeated: %s", write, batch);
            Write last = lastByProducer.put(write.producerId(), write);
            require(
                    write.producerId() == Batch.NO_PRODUCER || last == null || last.id() < write.id(),
                    "%s is reordered, after %s",
                    write,
                    last);
            end = batch.end();
        }
        for (Write write : writes) {
            if (write.partition().equals(partition) && write.wasAcknowledged()) {
                Placed batch = byWrite.get(write.id());
                require(
                        batch != null
                                && batch.baseOffset()
                                        == write.acknowledgedOffset().getAsLong(),
                        "%s is lost or has moved: the log, which ends at %s, has it as %s",
                        write,
                        end,
                        batch);
            }
        }
        for (Placed read : reads(partition).values()) {
            require(read.equals(byWrite.get(read.writeId())), "%s of %s was read, and has vanished", read, partition);
        }
    }

    private Map<Long, Placed> reads(PartitionId partition) {
        return readsByPartition.computeIfAbsent(partition, id -> new TreeMap<>());
    }

    @FormatMethod
    private static void require(boolean holds, String format, @Nullable Object... details) {
        if (!holds) {
            throw new AssertionError(String.format(format, details));
        }
    }
}
