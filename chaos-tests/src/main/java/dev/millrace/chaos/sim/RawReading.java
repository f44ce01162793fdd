package dev.millrace.chaos.sim;

import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Offset;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * What a raw member does with its partitions, beside its talk with the coordinator: it finds its offsets, passes over
 * the records that have been acknowledged, and commits.
 */
final class RawReading {
    static final long TIMEOUT_MS = 1_000;

    private final Seat seat;
    private final Share share;
    private final CoordinatorLine line;
    private final Supplier<MemberRef> self;

    /** Rises whenever the member gives a partition up, which outdates the offsets that it has asked for. */
    private int releases;

    private boolean fetching;

    RawReading(Seat seat, CoordinatorLine line, Supplier<MemberRef> self) {
        this.seat = seat;
        this.share = seat.share();
        this.line = line;
        this.self = self;
        seat.loop().repeat(100L << seat.random().nextInt(3), this::work);
    }

    /** Commits all that it has read, and goes on whatever the answer. */
    void commit(Runnable then) {
        Map<PartitionId, Offset> offsets = new LinkedHashMap<>();
        Map<PartitionId, Consumer<Optional<Failure>>> outcomes = new LinkedHashMap<>();
        share.positions().forEach((id, position) -> {
            offsets.put(id, new Offset(position, -1, seat.name()));
            outcomes.put(id, share.commit(id, position));
        });
        if (offsets.isEmpty()) {
            then.run();
            return;
        }
        MemberRef member = self.get();
        line.<Map<PartitionId, Failure>>call(
                TIMEOUT_MS,
                (service, answer) -> service.localGroups().commit(seat.group().name(), member, offsets, answer),
                refused -> {
                    outcomes.forEach((id, outcome) -> outcome.accept(
                            Optional.ofNullable(refused.isOk() ? refused.value().get(id) : refused.failure())));
                    then.run();
                });
    }

    /** Call this when the member has given up partitions. */
    void gaveUp() {
        releases++;
    }

    private void work() {
        Map<PartitionId, Long> positions = share.positions();
        positions.forEach((id, position) -> {
            for (long offset = position, end = seat.group().topics().end(id); offset < end; offset++) {
                share.read(id, offset);
            }
        });
        List<PartitionId> unplaced =
                share.owned().stream().filter(id -> !positions.containsKey(id)).toList();
        if (!unplaced.isEmpty() && !fetching) {
            fetchOffsets(unplaced);
        }
        if (seat.random().nextBoolean()) {
            commit(() -> {});
        }
    }

    private void fetchOffsets(List<PartitionId> partitions) {
        fetching = true;
        int releasesBefore = releases;
        MemberRef member = self.get();
        line.<Map<PartitionId, Offset>>call(
                TIMEOUT_MS,
                (service, answer) ->
                        service.localGroups().fetchOffsets(seat.group().name(), member, partitions, answer),
                offsets -> {
                    fetching = false;
                    if (offsets.isOk() && releases == releasesBefore) {
                        partitions.forEach(id -> share.startsAt(id, startOf(id, offsets)));
                    }
                });
    }

    private long startOf(PartitionId id, Result<Map<PartitionId, Offset>> offsets) {
        Offset stored = offsets.value().get(id);
        if (stored != null) {
            return stored.offset();
        }
        return seat.group().startsAtEnd() ? seat.group().topics().end(id) : 0;
    }
}
