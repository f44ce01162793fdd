package dev.millrace.coordinator.classic;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Calls that wait for other members: at most one of each member, in order of arrival. */
final class HeldCalls<T> {
    private Map<Member, Consumer<Result<T>>> calls = new LinkedHashMap<>();

    /** A member that calls again has given up on its earlier call. */
    void hold(Member member, Consumer<Result<T>> callback) {
        fail(member, ErrorCode.REBALANCE_IN_PROGRESS.because("the member has made this call again"));
        calls.put(member, member.waitingFor(callback));
    }

    Set<Member> callers() {
        return calls.keySet();
    }

    Map<Member, Consumer<Result<T>>> takeAll() {
        Map<Member, Consumer<Result<T>>> taken = calls;
        calls = new LinkedHashMap<>();
        return taken;
    }

    void fail(Member member, Failure why) {
        Consumer<Result<T>> callback = calls.remove(member);
        if (callback != null) {
            callback.accept(why.asResult());
        }
    }

    void failAll(Failure why) {
        takeAll().values().forEach(callback -> callback.accept(why.asResult()));
    }
}
