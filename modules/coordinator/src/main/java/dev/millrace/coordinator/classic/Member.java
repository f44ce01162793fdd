package dev.millrace.coordinator.classic;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.group.Deadline;
import dev.millrace.runtime.Loop;
import java.util.function.Consumer;

/** A member and its session. Only the {@link Roster} changes its profile and assignment. */
final class Member {
    final String id;
    Profile profile;
    ByteString assignment = ByteString.EMPTY;

    private final Deadline session;
    private int unansweredCalls;
    private boolean isGone;

    Member(String id, Profile profile, Loop loop, Consumer<Member> onSilence) {
        this.id = id;
        this.profile = profile;
        this.session = new Deadline(loop, () -> {
            if (unansweredCalls == 0) {
                onSilence.accept(this);
            }
        });
    }

    void heard() {
        if (!isGone) {
            session.renew(profile.sessionTimeoutMs());
        }
    }

    /** The callback to use in place of the given one. A member cannot send heartbeats while it waits, so none is due. */
    <T> Consumer<T> waitingFor(Consumer<T> callback) {
        unansweredCalls++;
        return answer -> {
            unansweredCalls--;
            heard();
            callback.accept(answer);
        };
    }

    void endSession() {
        isGone = true;
        session.cancel();
    }
}
