package dev.millrace.grpc;

import dev.millrace.proto.v1.EpochStart;
import dev.millrace.records.Batch;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;

/**
 * The leader epochs of what a reader has been given. A step says that no record before its offset has a later epoch,
 * and that none from there on has an earlier one. Immutable.
 */
record History(List<EpochStart> steps) {
    /** The oldest steps go first. Without them a divergence is still noticed, but may be placed too late. */
    static final int STEPS_MAX = 16;

    static final History NONE = new History(List.of());

    private static final int LENGTH_POSITION = Long.BYTES;
    private static final int LEADER_EPOCH_POSITION = Batch.PREFIX_BYTES;

    /** As a client passed it back, for a read from this offset. */
    static History given(List<EpochStart> steps, long offset) {
        BadRequest.unless(steps.size() <= STEPS_MAX, "history is too long; pass it back as it was given");
        EpochStart before = step(-1, 0);
        for (EpochStart step : steps) {
            BadRequest.unless(
                    step.getLeaderEpoch() > before.getLeaderEpoch() && step.getOffset() >= before.getOffset(),
                    "history is negative or out of order; pass it back as it was given");
            before = step;
        }
        return new History(
                steps.stream().filter(step -> step.getOffset() <= offset).toList());
    }

    /** All that a group's offset tells: the leader epoch of the record before it, or -1. */
    static History endingIn(int leaderEpoch, long offset) {
        return leaderEpoch < 0 ? NONE : new History(List.of(step(leaderEpoch, offset)));
    }

    boolean isEmpty() {
        return steps.isEmpty();
    }

    int lastEpoch() {
        return last().getLeaderEpoch();
    }

    /** Where the first epoch after this one starts, if any does. */
    long endOf(int leaderEpoch) {
        return steps.stream()
                .filter(step -> step.getLeaderEpoch() > leaderEpoch)
                .mapToLong(EpochStart::getOffset)
                .findFirst()
                .orElse(Long.MAX_VALUE);
    }

    History through(int leaderEpoch) {
        return new History(steps.stream()
                .filter(step -> step.getLeaderEpoch() <= leaderEpoch)
                .toList());
    }

    /**
     * After the leader of this epoch has served the offsets {@code from} up to {@code end} out of these batches. A reader
     * that has been given nothing yet relies on that leader's log up to its offset all the same.
     */
    History after(ByteBuf batches, long from, long end, int leaderEpoch) {
        if (!isEmpty() && lastEpoch() == leaderEpoch && last().getOffset() < from) {
            return this;
        }
        History history = this;
        int position = batches.readerIndex();
        while (position < batches.writerIndex() && batches.getLong(position) < end) {
            long offset = batches.getLong(position);
            int next = position + Batch.PREFIX_BYTES + batches.getInt(position + LENGTH_POSITION);
            if (next == batches.writerIndex() || batches.getLong(next) > from) {
                history = history.with(batches.getInt(position + LEADER_EPOCH_POSITION), Math.max(offset, from));
            }
            position = next;
        }
        return history.isEmpty() ? with(leaderEpoch, end) : history;
    }

    private History with(int leaderEpoch, long offset) {
        if (!isEmpty() && lastEpoch() == leaderEpoch) {
            return this;
        }
        List<EpochStart> longer = new ArrayList<>(through(leaderEpoch).steps);
        if (longer.isEmpty() || longer.get(longer.size() - 1).getLeaderEpoch() < leaderEpoch) {
            longer.add(step(leaderEpoch, offset));
        }
        return new History(List.copyOf(longer.subList(Math.max(0, longer.size() - STEPS_MAX), longer.size())));
    }

    private EpochStart last() {
        return steps.get(steps.size() - 1);
    }

    private static EpochStart step(int leaderEpoch, long offset) {
        return EpochStart.newBuilder()
                .setLeaderEpoch(leaderEpoch)
                .setOffset(offset)
                .build();
    }
}
