package dev.millrace.chaos.sim;

import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.Commit;
import dev.millrace.proto.v1.CommitResult;
import dev.millrace.proto.v1.ConsumeRequest;
import dev.millrace.proto.v1.ConsumeResponse;
import dev.millrace.proto.v1.GroupOffset;
import dev.millrace.proto.v1.PartitionError;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;

/** Listens in on a client's calls, and tells its share of each commit that it sends and of the answer. */
final class StreamCommits implements Consumer<Object> {
    private final Share share;
    private final Map<Long, Map<GroupOffset, Consumer<Optional<Failure>>>> byCommitId = new HashMap<>();

    StreamCommits(Share share) {
        this.share = share;
    }

    static PartitionId idOf(GroupOffset offset) {
        return new PartitionId(UUID.fromString(offset.getTopicId()), offset.getPartition());
    }

    @Override
    public void accept(Object message) {
        if (message instanceof ConsumeRequest request && request.hasCommit()) {
            sent(request.getCommit());
        } else if (message instanceof ConsumeResponse response) {
            response.getCommitsList().forEach(this::answered);
        }
    }

    private void sent(Commit commit) {
        Map<GroupOffset, Consumer<Optional<Failure>>> outcomes = new LinkedHashMap<>();
        commit.getOffsetsList().forEach(offset -> outcomes.put(offset, share.commit(idOf(offset), offset.getOffset())));
        byCommitId.put(commit.getCommitId(), outcomes);
    }

    private void answered(CommitResult result) {
        Objects.requireNonNull(byCommitId.remove(result.getCommitId()), () -> "nobody asked for " + result)
                .forEach((offset, outcome) -> outcome.accept(result.getErrorsList().stream()
                        .filter(error -> error.getTopic().equals(offset.getTopic())
                                && error.getPartition() == offset.getPartition())
                        .findFirst()
                        .map(StreamCommits::failureOf)));
    }

    private static Failure failureOf(PartitionError failed) {
        return failed.getError().getOutcomeUnknown()
                ? ErrorCode.TIMED_OUT.because(failed.getError().getMessage())
                : ApiErrors.toFailure(failed.getError());
    }
}
