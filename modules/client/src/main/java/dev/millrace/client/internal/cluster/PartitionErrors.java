package dev.millrace.client.internal.cluster;

import dev.millrace.client.MillraceException;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.PartitionError;
import java.util.List;

/** Makes one failure of those that a change met in some of its partitions. */
final class PartitionErrors {
    private PartitionErrors() {}

    /** A change that was made in part counts as one of unknown outcome: the caller must not take it for undone. */
    static void requireNone(List<PartitionError> errors, String action, int asked) {
        if (errors.isEmpty()) {
            return;
        }
        PartitionError first = errors.get(0);
        Failure cause = ApiErrors.toFailure(first.getError());
        String message = "cannot " + action + " " + first.getTopic() + "-" + first.getPartition() + ": "
                + cause.message() + (asked > 1 ? "; " + errors.size() + " of " + asked + " partitions failed" : "");
        boolean mayHaveChanged = errors.size() < asked
                || errors.stream().anyMatch(each -> each.getError().getOutcomeUnknown());
        throw MillraceException.of(cause.code().because(message), mayHaveChanged);
    }
}
