package dev.millrace.coordinator.classic;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups.Join;
import dev.millrace.coordinator.ClassicGroups.JoinOutcome;
import dev.millrace.coordinator.ClassicGroups.JoinOutcome.Joined;
import dev.millrace.coordinator.ClassicGroups.Protocol;
import dev.millrace.coordinator.ClassicGroups.Sync;
import dev.millrace.coordinator.ClassicGroups.Synced;
import dev.millrace.coordinator.GroupListing.State;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.group.TestHost;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A classic group on simulated time, and clients that do one step at a time. */
abstract class ClassicFixture {
    static final int SESSION_MS = 10_000;
    static final int REBALANCE_MS = 60_000;
    static final int MEMBERS_MAX = 5;

    TestHost host = new TestHost(settings(0));
    ClassicGroup group = new ClassicGroup(host);

    static GroupSettings settings(int initialDelayMs) {
        return new GroupSettings(1000, 100_000, 45_000, 1000, initialDelayMs, MEMBERS_MAX, 4096, 1_000_000, 1000);
    }

    /** Brings the group to a stable generation with just these members. The first leads. */
    void form(Client... clients) {
        for (int size = 1; size <= clients.length; size++) {
            for (int i = size - 1; i >= 0; i--) {
                clients[i].join();
            }
        }
        Stream.of(clients).forEach(Client::sync);
        assertThat(state()).isEqualTo(State.STABLE);
    }

    /** Lets time pass, while these members send heartbeats. */
    void pass(long ms, Client... alive) {
        for (long left = ms; left > 0; left -= 1000) {
            host.simulation.runFor(Math.min(left, 1000));
            Stream.of(alive).forEach(Client::heartbeat);
        }
    }

    void failOver() {
        host.end(group, ErrorCode.NOT_COORDINATOR.because("moved"));
        group = ClassicGroup.load(host, host.stored());
    }

    State state() {
        return group.listing().state();
    }

    List<String> clientIds() {
        return group.describe().members().stream().map(it -> it.clientId()).toList();
    }

    static ErrorCode codeOf(Optional<Failure> outcome) {
        return outcome.map(Failure::code).orElse(null);
    }

    /** As a leader, it assigns each member the text "generation:member id". */
    final class Client {
        final String name;
        String id = "";
        String instanceId;
        String type = ConsumerProtocol.TYPE;
        List<Protocol> protocols;
        int sessionMs = SESSION_MS;
        boolean isModern;
        int generation = -1;
        Joined joined;
        boolean hasSynced;

        /** Of the last call; null while it waits. */
        Result<JoinOutcome> joinAnswer;

        Result<Synced> syncAnswer;

        Client(String name) {
            this.name = name;
            reading("orders");
        }

        Client asStatic() {
            instanceId = name;
            return this;
        }

        /** It joins in two steps, and can skip an assignment. */
        Client asModern() {
            isModern = true;
            return this;
        }

        Client reading(String... topics) {
            return sending(ConsumerProtocol.writeSubscription(List.of(topics)));
        }

        Client sending(ByteString metadata) {
            protocols = List.of(new Protocol("range", metadata));
            return this;
        }

        Client offering(String... names) {
            protocols = Stream.of(names)
                    .map(each -> new Protocol(each, ByteString.copyFromUtf8(name + " on " + each)))
                    .toList();
            return this;
        }

        MemberRef ref() {
            return new MemberRef(id, instanceId, generation);
        }

        Client join() {
            joinAnswer = null;
            hasSynced = false;
            var join = new Join(
                    "billing",
                    id,
                    instanceId,
                    name,
                    "/h",
                    sessionMs,
                    REBALANCE_MS,
                    type,
                    protocols,
                    isModern,
                    isModern);
            group.join(join, this::onJoin);
            pass(1);
            return this;
        }

        Client sync() {
            Map<String, ByteString> assignments = new LinkedHashMap<>();
            joined.members()
                    .forEach(peer -> assignments.put(
                            peer.memberId(), ByteString.copyFromUtf8(generation + ":" + peer.memberId())));
            return sync(assignments);
        }

        Client sync(Map<String, ByteString> assignments) {
            syncAnswer = null;
            hasSynced = true;
            group.sync(new Sync("billing", ref(), type, joined.protocol(), assignments), it -> syncAnswer = it);
            pass(1);
            return this;
        }

        /** Null if all is well, as below, or if the answer waits for stalled commits. */
        ErrorCode heartbeat() {
            List<Optional<Failure>> answers = new ArrayList<>();
            group.heartbeat(ref(), answers::add);
            host.simulation.runFor(0);
            return answers.isEmpty() ? null : codeOf(answers.get(0));
        }

        ErrorCode commit() {
            return codeOf(group.whyNoCommit(ref(), Set.of()));
        }

        void leave() {
            group.leave(List.of(ref()), answer -> {});
            pass(1);
        }

        ErrorCode joinError() {
            return joinAnswer.isOk() ? null : joinAnswer.failure().code();
        }

        String assignment() {
            return syncAnswer.value().assignment().toStringUtf8();
        }

        private void onJoin(Result<JoinOutcome> answer) {
            joinAnswer = answer;
            if (answer.isOk() && answer.value() instanceof Joined outcome) {
                joined = outcome;
                id = outcome.memberId();
                generation = outcome.generation();
            } else if (answer.isOk()) {
                id = ((JoinOutcome.IdRequired) answer.value()).memberId();
            }
        }
    }
}
