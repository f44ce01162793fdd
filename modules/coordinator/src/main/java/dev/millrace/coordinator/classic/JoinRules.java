package dev.millrace.coordinator.classic;

import dev.millrace.coordinator.ClassicGroups.Join;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.runtime.Loop;
import java.util.Objects;
import java.util.Optional;

/** What holds for a classic join, whatever the group. */
public final class JoinRules {
    public static final int PROTOCOLS_MAX = 64;

    /** Of an instance id, a protocol type, and a protocol's name. */
    public static final int NAME_LENGTH_MAX = 1024;

    private static final int ID_PREFIX_CODE_POINTS_MAX = 255;

    private JoinRules() {}

    public static Optional<Failure> whyInvalid(Join join, GroupSettings settings) {
        if (join.sessionTimeoutMs() < settings.sessionTimeoutMsMin()
                || join.sessionTimeoutMs() > settings.sessionTimeoutMsMax()) {
            return Optional.of(ErrorCode.INVALID_SESSION_TIMEOUT.because("session.timeout.ms is "
                    + join.sessionTimeoutMs() + "; set it between " + settings.sessionTimeoutMsMin() + " and "
                    + settings.sessionTimeoutMsMax()));
        }
        if (join.protocolType().isEmpty()
                || join.protocols().isEmpty()
                || join.protocols().size() > PROTOCOLS_MAX) {
            return Optional.of(ErrorCode.INCONSISTENT_GROUP_PROTOCOL.because(
                    "a member must name its protocol type, and offer 1 to " + PROTOCOLS_MAX + " protocols"));
        }
        if (isTooLong(Objects.requireNonNullElse(join.instanceId(), ""))
                || isTooLong(join.protocolType())
                || join.protocols().stream().anyMatch(protocol -> isTooLong(protocol.name()))) {
            return Optional.of(ErrorCode.INVALID_REQUEST.because("an instance id, a protocol type and a protocol's"
                    + " name may each have up to " + NAME_LENGTH_MAX + " characters"));
        }
        return Optional.empty();
    }

    /** Begins with the instance id or the client id, as in Kafka: people and some clients tell members by that. */
    public static String newMemberId(Join join, Loop loop) {
        var id = new StringBuilder();
        Objects.requireNonNullElse(join.instanceId(), join.clientId())
                .codePoints()
                .limit(join.instanceId() == null ? ID_PREFIX_CODE_POINTS_MAX : NAME_LENGTH_MAX)
                .forEach(id::appendCodePoint);
        return id.append('-').append(loop.randomUuid()).toString();
    }

    private static boolean isTooLong(String name) {
        return name.length() > NAME_LENGTH_MAX;
    }
}
