package dev.millrace.client;

import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.Error;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An operation has failed, after whatever retries were safe. The message is for people and may change: switch on the
 * type or the {@link #code}.
 */
public sealed class MillraceException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final ErrorCode code;
    private final boolean outcomeUnknown;
    private transient @Nullable TopicPartition partition;

    private MillraceException(Failure failure, boolean outcomeUnknown) {
        super(failure.message() + (outcomeUnknown ? " (it may or may not have taken effect)" : ""));
        this.code = failure.code();
        this.outcomeUnknown = outcomeUnknown;
    }

    /** The exception of the type that goes with the failure's code. Applications need it only to fake a failure. */
    public static MillraceException of(Failure failure, boolean outcomeUnknown) {
        return switch (failure.code()) {
            case TIMED_OUT -> new TimedOut(failure, outcomeUnknown);
            case UNKNOWN_TOPIC_OR_PARTITION -> new UnknownTopic(failure, outcomeUnknown);
            case TOPIC_EXISTS -> new TopicExists(failure, outcomeUnknown);
            case BATCH_TOO_LARGE, METADATA_TOO_LARGE -> new TooLarge(failure, outcomeUnknown);
            case OFFSET_OUT_OF_RANGE -> new OffsetOutOfRange(failure, outcomeUnknown);
            case UNKNOWN_GROUP -> new UnknownGroup(failure, outcomeUnknown);
            case GROUP_NOT_EMPTY, GROUP_SUBSCRIBED_TO_TOPIC -> new GroupInUse(failure, outcomeUnknown);
            case GROUP_FULL, INCONSISTENT_GROUP_PROTOCOL -> new JoinRefused(failure, outcomeUnknown);
            case UNKNOWN_MEMBER, FENCED_MEMBER, STALE_MEMBER_EPOCH, ILLEGAL_GENERATION ->
                new NotOwner(failure, outcomeUnknown);
            case FENCED_INSTANCE, INSTANCE_IN_USE -> new DuplicateInstance(failure, outcomeUnknown);
            default -> new MillraceException(failure, outcomeUnknown);
        };
    }

    /** The same, for a partition that cannot be read. */
    public static MillraceException of(Error error, TopicPartition partition) {
        Failure cause = ApiErrors.toFailure(error);
        Failure failure = cause.code().because("cannot read " + partition + ": " + cause.message());
        MillraceException exception = error.hasDivergenceOffset()
                ? new LogDiverged(failure, error.getDivergenceOffset())
                : of(failure, false);
        exception.partition = partition;
        return exception;
    }

    /** The reason, also where there is no subtype for it. More codes may be added. */
    public ErrorCode code() {
        return code;
    }

    /** If true, the write or change may have taken effect, or may still. If false, it certainly has not. */
    public boolean isOutcomeUnknown() {
        return outcomeUnknown;
    }

    /** For a failure of {@link Consumer#poll}, the partition to seek in or to stop reading. */
    public Optional<TopicPartition> partition() {
        return Optional.ofNullable(partition);
    }

    /** Time ran out, or no node answered. The message names the last obstacle. */
    public static final class TimedOut extends MillraceException {
        private static final long serialVersionUID = 1;

        private TimedOut(Failure failure, boolean outcomeUnknown) {
            super(failure, outcomeUnknown);
        }
    }

    /** The topic or the partition does not exist, or no longer does. */
    public static final class UnknownTopic extends MillraceException {
        private static final long serialVersionUID = 1;

        private UnknownTopic(Failure failure, boolean outcomeUnknown) {
            super(failure, outcomeUnknown);
        }
    }

    /** The name is taken. */
    public static final class TopicExists extends MillraceException {
        private static final long serialVersionUID = 1;

        private TopicExists(Failure failure, boolean outcomeUnknown) {
            super(failure, outcomeUnknown);
        }
    }

    /** A record exceeds the topic's largest batch, or the producer's buffer; or an offset's metadata is too long. */
    public static final class TooLarge extends MillraceException {
        private static final long serialVersionUID = 1;

        private TooLarge(Failure failure, boolean outcomeUnknown) {
            super(failure, outcomeUnknown);
        }
    }

    /** The consumer's position is before the partition's start or past its end. */
    public static final class OffsetOutOfRange extends MillraceException {
        private static final long serialVersionUID = 1;

        private OffsetOutOfRange(Failure failure, boolean outcomeUnknown) {
            super(failure, outcomeUnknown);
        }
    }

    /** No group of that name has members or offsets. */
    public static final class UnknownGroup extends MillraceException {
        private static final long serialVersionUID = 1;

        private UnknownGroup(Failure failure, boolean outcomeUnknown) {
            super(failure, outcomeUnknown);
        }
    }

    /** The group has members, so it cannot be deleted or have these offsets changed from outside. Stop them first. */
    public static final class GroupInUse extends MillraceException {
        private static final long serialVersionUID = 1;

        private GroupInUse(Failure failure, boolean outcomeUnknown) {
            super(failure, outcomeUnknown);
        }
    }

    /** The group is full, or its members speak a protocol that this client cannot share. */
    public static final class JoinRefused extends MillraceException {
        private static final long serialVersionUID = 1;

        private JoinRefused(Failure failure, boolean outcomeUnknown) {
            super(failure, outcomeUnknown);
        }
    }

    /** The member does not own the partition, or no longer does. Its next owner reads on from the last commit. */
    public static final class NotOwner extends MillraceException {
        private static final long serialVersionUID = 1;

        private NotOwner(Failure failure, boolean outcomeUnknown) {
            super(failure, outcomeUnknown);
        }
    }

    /** Another member has the same instance id. */
    public static final class DuplicateInstance extends MillraceException {
        private static final long serialVersionUID = 1;

        private DuplicateInstance(Failure failure, boolean outcomeUnknown) {
            super(failure, outcomeUnknown);
        }
    }

    /** A change of leader, such as an unclean election, has lost records before the consumer's position. */
    public static final class LogDiverged extends MillraceException {
        private static final long serialVersionUID = 1;

        private final long offset;

        private LogDiverged(Failure failure, long offset) {
            super(failure, false);
            this.offset = offset;
        }

        /** What was read from here on is no longer in the log, which may have other records there. Seek here to go on. */
        public long offset() {
            return offset;
        }
    }
}
