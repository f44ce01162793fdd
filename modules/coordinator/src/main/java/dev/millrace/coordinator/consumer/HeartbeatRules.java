package dev.millrace.coordinator.consumer;

import dev.millrace.coordinator.GroupSettings;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.runtime.Text;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a heartbeat may say, whatever the state of its group. */
final class HeartbeatRules {
    static final int ID_LENGTH_MAX = 1_024;
    static final int TOPICS_MAX = 10_000;

    private HeartbeatRules() {}

    /** A pattern is costly to check, so the one that the member is known to have is let through. */
    static Optional<Failure> whyInvalid(Heartbeat heartbeat, String knownPattern, GroupSettings settings) {
        String pattern = heartbeat.pattern();
        return whyNoCaller(heartbeat.member())
                .or(() -> whyTooLong("rack", heartbeat.rack()))
                .or(() -> whyNoTimeouts(heartbeat, settings))
                .or(() -> whyNoTopics(heartbeat))
                .or(() -> whyNoAssignor(heartbeat.assignor()))
                .or(() -> pattern == null || pattern.equals(knownPattern)
                        ? Optional.empty()
                        : TopicPattern.whyInvalid(pattern));
    }

    private static Optional<Failure> whyNoCaller(MemberRef caller) {
        if (caller.epoch() < Heartbeat.LEAVE_FOR_NOW) {
            return invalid(caller.epoch() + " is no member epoch; join with 0");
        }
        if (caller.epoch() != Heartbeat.JOIN && caller.memberId().isEmpty()) {
            return invalid("a heartbeat needs a member id, unless it joins with epoch 0");
        }
        if ("".equals(caller.instanceId())) {
            return invalid("an instance id cannot be empty; leave it out for a member that is not static");
        }
        return whyTooLong("member id", caller.memberId()).or(() -> whyTooLong("instance id", caller.instanceId()));
    }

    private static Optional<Failure> whyNoTimeouts(Heartbeat heartbeat, GroupSettings settings) {
        int sessionMs = heartbeat.sessionTimeoutMs();
        if (sessionMs != -1
                && (sessionMs < settings.sessionTimeoutMsMin() || sessionMs > settings.sessionTimeoutMsMax())) {
            return Optional.of(ErrorCode.INVALID_SESSION_TIMEOUT.because("the session time-out must be from "
                    + settings.sessionTimeoutMsMin() + " to " + settings.sessionTimeoutMsMax() + " ms, not "
                    + sessionMs));
        }
        int rebalanceMs = heartbeat.rebalanceTimeoutMs();
        return rebalanceMs > 0 || rebalanceMs == -1
                ? Optional.empty()
                : invalid("the rebalance time-out must be positive, not " + rebalanceMs);
    }

    private static Optional<Failure> whyNoTopics(Heartbeat heartbeat) {
        List<String> topics = heartbeat.topics();
        if (topics == null) {
            return heartbeat.member().epoch() == Heartbeat.JOIN && heartbeat.pattern() == null
                    ? invalid("a member that joins must name topics or a pattern")
                    : Optional.empty();
        }
        if (topics.size() > TOPICS_MAX) {
            return invalid("a member may name " + TOPICS_MAX + " topics, not " + topics.size() + "; use a pattern");
        }
        return topics.stream().flatMap(name -> TopicNames.check(name).stream()).findFirst();
    }

    private static Optional<Failure> whyNoAssignor(@Nullable String name) {
        return name == null || name.isEmpty() || Assignor.named(name).isPresent()
                ? Optional.empty()
                : Optional.of(ErrorCode.UNKNOWN_ASSIGNOR.because(
                        "there is no assignor " + Text.quote(name) + "; use uniform or range"));
    }

    private static Optional<Failure> whyTooLong(String what, @Nullable String text) {
        return text == null || text.length() <= ID_LENGTH_MAX
                ? Optional.empty()
                : invalid("the " + what + " has " + text.length() + " characters; the limit is " + ID_LENGTH_MAX);
    }

    private static Optional<Failure> invalid(String message) {
        return Optional.of(ErrorCode.INVALID_REQUEST.because(message));
    }
}
