package dev.millrace.client.internal.group;

import dev.millrace.client.CommittedOffset;
import dev.millrace.client.MillraceException;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.consume.Reading;
import dev.millrace.client.internal.consume.Readings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The partitions that the application has been told are its own, and how far it has processed each. */
final class Holdings {
    private static final Logger log = LoggerFactory.getLogger(Holdings.class);

    private final Readings readings;
    private final MemberSettings settings;
    /** A partition is missing while its place is just "the start". */
    private final Map<TopicPartition, CommittedOffset> processed = new HashMap<>();
    /** Where the application itself last moved to. */
    private final Map<TopicPartition, Long> sought = new HashMap<>();
    /** What the application itself last committed, from any thread, since the partition was last moved in. */
    private final Map<TopicPartition, CommittedOffset> asked = new ConcurrentHashMap<>();
    /** The partitions of the records that were last handed out. */
    private final List<TopicPartition> inHand = new ArrayList<>();

    Holdings(Readings readings, MemberSettings settings) {
        this.readings = readings;
        this.settings = settings;
    }

    void add(Grant grant) {
        grant.takesCommits = true;
        CommittedOffset start = grant.start;
        move(new Reading(Objects.requireNonNull(grant.topic), grant.partition.index(), start));
    }

    void remove(TopicPartition partition) {
        readings.drop(partition);
        processed.remove(partition);
        sought.remove(partition);
        asked.remove(partition);
    }

    void seek(Reading reading) {
        move(reading);
        sought.put(reading.partition(), reading.position());
    }

    void putBack(StoredRecord record) {
        if (readings.has(record.partition())) {
            CommittedOffset before = processed.get(record.partition());
            CommittedOffset place =
                    before != null && before.offset() == record.offset() ? before : CommittedOffset.at(record.offset());
            move(new Reading(
                    readings.get(record.partition()).topic(), record.partition().index(), place));
        }
    }

    /** On any thread. */
    void onCommitAsked(Map<TopicPartition, CommittedOffset> offsets) {
        asked.putAll(offsets);
    }

    /** Moves back over the records that were last handed out, but for those that are marked or committed. */
    void putBackInHand() {
        inHand.stream().distinct().filter(readings::has).map(readings::get).forEach(reading -> {
            CommittedOffset place = processed.get(reading.partition());
            CommittedOffset committed = asked.get(reading.partition());
            if (committed != null && (place == null || committed.offset() > place.offset())) {
                place = committed;
            }
            int index = reading.partition().index();
            move(
                    place == null
                            ? new Reading(reading.topic(), index, Reading.START)
                            : new Reading(reading.topic(), index, place));
        });
    }

    private void move(Reading reading) {
        asked.remove(reading.partition());
        readings.read(reading);
        markProcessed(reading.partition());
    }

    List<StoredRecord> take(int maxRecords) {
        while (true) {
            try {
                List<StoredRecord> records = readings.take(maxRecords);
                for (StoredRecord record : records) {
                    if (inHand.isEmpty() || !inHand.get(inHand.size() - 1).equals(record.partition())) {
                        inHand.add(record.partition());
                    }
                }
                return records;
            } catch (MillraceException failure) {
                getPast(failure, readings.get(failure.partition().orElseThrow()));
            }
        }
    }

    /** Nobody chose the place that a group has stored, so a member that finds it gone reads on from what is left. */
    private void getPast(MillraceException failure, Reading reading) {
        if (reading.topic().isDeleted()) {
            readings.silence(reading); // The group is about to revoke it.
            return;
        }
        if (settings.failsOnLoss() || Objects.equals(sought.get(reading.partition()), reading.position())) {
            throw failure;
        }
        int index = reading.partition().index();
        if (failure instanceof MillraceException.LogDiverged diverged) {
            log.warn("Group '{}' reads on from {}: {}", settings.group(), diverged.offset(), failure.getMessage());
            move(new Reading(reading.topic(), index, diverged.offset()));
        } else if (failure instanceof MillraceException.OffsetOutOfRange) {
            log.warn("Group '{}' reads on from the start: {}", settings.group(), failure.getMessage());
            move(new Reading(reading.topic(), index, Reading.START));
        } else {
            throw failure;
        }
    }

    /** The records that were last handed out are done with. */
    void markProcessedInHand() {
        inHand.forEach(this::markProcessed);
        inHand.clear();
    }

    /** It and those before it are done with. Nothing happens if the member has since lost it, or moved back. */
    void markProcessed(StoredRecord record) {
        CommittedOffset before = processed.get(record.partition());
        if (readings.has(record.partition())
                && (before == null || record.offset() >= before.offset())
                && record.offset() < readings.get(record.partition()).position()) {
            processed.put(record.partition(), CommittedOffset.after(record));
        }
    }

    private void markProcessed(TopicPartition partition) {
        if (readings.has(partition)) {
            processed.compute(
                    partition, (key, before) -> readings.get(partition).place());
        }
    }

    /** What to commit if all that has been handed out is done with. Positions also pass offsets that hold no record. */
    Map<TopicPartition, CommittedOffset> markAllProcessed(Collection<TopicPartition> partitions) {
        partitions.forEach(this::markProcessed);
        return processed(partitions);
    }

    Map<TopicPartition, CommittedOffset> processed(Collection<TopicPartition> partitions) {
        Map<TopicPartition, CommittedOffset> offsets = new LinkedHashMap<>();
        for (TopicPartition partition : partitions) {
            CommittedOffset offset = processed.get(partition);
            if (offset != null && !readings.get(partition).topic().isDeleted()) {
                offsets.put(partition, offset);
            }
        }
        return offsets;
    }
}
