package dev.millrace.kafka;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.runtime.Clock;
import dev.millrace.runtime.Text;
import java.util.EnumSet;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs the reasons for which an API's answers have no field, if somebody has to act on them. */
final class Refusals {
    private static final Logger LOG = LoggerFactory.getLogger(Refusals.class);
    private static final long LOG_PERIOD_MS = 5000;
    private static final Set<ErrorCode> NEEDING_A_CURE = EnumSet.of(
            ErrorCode.GROUP_FULL,
            ErrorCode.INCONSISTENT_GROUP_PROTOCOL,
            ErrorCode.INVALID_GROUP_NAME,
            ErrorCode.INVALID_REQUEST,
            ErrorCode.INVALID_SESSION_TIMEOUT);

    private final Clock clock;
    private long nextLogMs;

    Refusals(Clock clock) {
        this.clock = clock;
        nextLogMs = clock.nowMs();
    }

    void note(Exchange exchange, String group, Failure failure) {
        if (NEEDING_A_CURE.contains(failure.code()) && clock.nowMs() >= nextLogMs) {
            nextLogMs = clock.nowMs() + LOG_PERIOD_MS;
            LOG.warn(
                    "Refused {} from {} for group {}: {}",
                    exchange.header(),
                    exchange.clientHost(),
                    Text.quote(group),
                    failure.message());
        }
    }
}
