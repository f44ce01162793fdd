package dev.millrace.chaos.sim;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.GroupSubscription;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.sim.Machine;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * What one run of a group's member has to work with.
 *
 * @param name unique to the run
 * @param instanceId of a static member
 * @param readsBoth whether it reads the fleeting topic besides the lasting one
 */
record Seat(
        GroupTerms group,
        Machine machine,
        String name,
        @Nullable String instanceId,
        boolean readsBoth,
        Share share) {
    static final int TIMEOUT_MS_MAX = 4_000;

    /** A running member. It crashes or freezes with its machine. */
    interface Occupant {
        /** Begins to leave in good order. */
        void leave();
    }

    Loop loop() {
        return machine.loop();
    }

    RandomGenerator random() {
        return group.cluster().simulation().random();
    }

    List<String> topics() {
        return readsBoth ? List.of(Plan.SAFE_TOPIC, GroupTopics.FLEETING) : List.of(Plan.SAFE_TOPIC);
    }

    /** By name or by pattern. */
    GroupSubscription randomSubscription() {
        var subscription = GroupSubscription.newBuilder();
        return readsBoth && random().nextBoolean()
                ? subscription.setPattern(GroupTopics.PATTERN).build()
                : subscription.addAllTopics(topics()).build();
    }

    /** A short one, so that members are dropped within a run. */
    int randomTimeoutMs() {
        return TIMEOUT_MS_MAX >> random().nextInt(3);
    }

    /** Whether the failure says nothing of the member, but only that its coordinator cannot serve now. */
    static boolean isOfCoordinator(Failure failure) {
        return failure.code().isRetriable() && failure.code() != ErrorCode.REBALANCE_IN_PROGRESS;
    }

    /** A member that keeps to its protocol is never refused for good. */
    void requireRetriable(Failure failure) {
        if (!failure.code().isRetriable()) {
            throw new AssertionError(name + " was refused: " + failure);
        }
    }
}
