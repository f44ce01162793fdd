package dev.millrace.storage;

import dev.millrace.proto.storage.SavedLeaderEpoch;
import dev.millrace.records.Batch;
import java.util.ArrayList;
import java.util.List;

/** Where each leader epoch that wrote to a log starts, in rising order. Immutable, so that workers can hold it. */
record LeaderEpochs(List<SavedLeaderEpoch> starts) {
    static final LeaderEpochs NONE = new LeaderEpochs(List.of());

    /** Those of an empty log with this origin. */
    static LeaderEpochs before(LogOrigin origin) {
        return origin.start() == 0 ? NONE : NONE.plus(origin.leaderEpoch(), origin.start() - 1);
    }

    int last() {
        return lastOf(starts.size());
    }

    int at(long offset) {
        return lastOf(countBelow(offset == Long.MAX_VALUE ? offset : offset + 1));
    }

    /** See {@link Log#endOfLeaderEpoch}. */
    EpochEnd endOf(int leaderEpoch, long logStart, long logEnd) {
        int count = Search.countWhile(starts.size(), i -> starts.get(i).getLeaderEpoch() <= leaderEpoch);
        if (count == 0) {
            return new EpochEnd(Log.NO_LEADER_EPOCH, logStart);
        }
        return new EpochEnd(
                lastOf(count),
                count == starts.size() ? logEnd : starts.get(count).getStartOffset());
    }

    /** Where the epoch that holds the offset gives way to the next; {@link Long#MAX_VALUE} for the last. */
    long nextStartAfter(long offset) {
        int count = countBelow(offset + 1);
        return count == starts.size() ? Long.MAX_VALUE : starts.get(count).getStartOffset();
    }

    /** Without the epochs that end by this offset. */
    LeaderEpochs from(long offset) {
        int over = countBelow(offset + 1) - 1;
        return over <= 0 ? this : new LeaderEpochs(List.copyOf(starts.subList(over, starts.size())));
    }

    LeaderEpochs plus(Batch batch) {
        return plus(batch.leaderEpoch(), batch.baseOffset());
    }

    private LeaderEpochs plus(int leaderEpoch, long startOffset) {
        if (leaderEpoch == last()) {
            return this;
        }
        var longer = new ArrayList<>(starts);
        longer.add(SavedLeaderEpoch.newBuilder()
                .setLeaderEpoch(leaderEpoch)
                .setStartOffset(startOffset)
                .build());
        return new LeaderEpochs(longer);
    }

    LeaderEpochs truncatedTo(long end) {
        return new LeaderEpochs(List.copyOf(starts.subList(0, countBelow(end))));
    }

    private int countBelow(long offset) {
        return Search.countWhile(starts.size(), i -> starts.get(i).getStartOffset() < offset);
    }

    private int lastOf(int count) {
        return count == 0 ? Log.NO_LEADER_EPOCH : starts.get(count - 1).getLeaderEpoch();
    }
}
