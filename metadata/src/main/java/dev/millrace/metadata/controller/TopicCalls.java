package dev.millrace.metadata.controller;

import dev.millrace.metadata.state.Protos;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.proto.metadata.TopicOutcome;
import dev.millrace.proto.peer.ControlReply;
import dev.millrace.proto.peer.SettingEdits;
import dev.millrace.proto.peer.TopicCall;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** Decides when a call on a topic is carried out, and when it is answered. */
final class TopicCalls {
    /** How long a call waits for brokers that are starting, rather than be placed unevenly or refused. */
    private static final long HOLD_MS = 3000;

    private static final int HELD_MAX = 4096;

    private final Tenure tenure;
    private final Ledger ledger;
    private final TopicDecisions decisions;
    private final BooleanSupplier anyBrokerCatchingUp;
    private Map<Caller, TopicCall> held = new LinkedHashMap<>();

    TopicCalls(Tenure tenure, Ledger ledger, TopicDecisions decisions, BooleanSupplier anyBrokerCatchingUp) {
        this.tenure = tenure;
        this.ledger = ledger;
        this.decisions = decisions;
        this.anyBrokerCatchingUp = anyBrokerCatchingUp;
    }

    void handle(Caller caller, TopicCall call) {
        if (!attempt(caller, call, held.size() < HELD_MAX)) {
            tenure.schedule(HOLD_MS, () -> {
                if (held.remove(caller) != null) {
                    attempt(caller, call, false);
                }
            });
        }
    }

    void brokerActivated() {
        Map<Caller, TopicCall> waiting = held;
        held = new LinkedHashMap<>();
        waiting.forEach((caller, call) -> attempt(caller, call, true));
    }

    /** Answers false if the call is held. */
    private boolean attempt(Caller caller, TopicCall call, boolean mayHold) {
        Draft draft = ledger.draft();
        Result<TopicOutcome> outcome = decisions.decide(draft, call);
        if (mayHold && (call.hasCreate() || call.hasGrow()) && gainsByWaiting(outcome)) {
            held.put(caller, call);
            return false;
        }
        Runnable reply = () -> caller.reply(outcome, ControlReply.Builder::setTopic);
        if (outcome.isOk() && !call.getValidateOnly()) {
            ledger.propose(draft, describe(call, outcome.value()));
            ledger.afterBrokersApply(reply);
        } else if (!outcome.isOk() && outcome.failure().code() == ErrorCode.TOPIC_EXISTS) {
            ledger.afterBrokersApply(reply); // the loser of a race to create a topic goes on to use it, too
        } else {
            ledger.afterCommit(reply);
        }
        return true;
    }

    private boolean gainsByWaiting(Result<TopicOutcome> outcome) {
        boolean anyUnregistered = decisions.unregisteredBrokers(ledger.state()) > 0;
        if (outcome.isOk()) {
            // A voter that is still unregistered later on may be no broker at all.
            return anyBrokerCatchingUp.getAsBoolean() || (anyUnregistered && tenure.nowMs() < HOLD_MS);
        }
        ErrorCode code = outcome.failure().code();
        return (code == ErrorCode.INVALID_REPLICATION_FACTOR || code == ErrorCode.INVALID_ASSIGNMENT)
                && (anyUnregistered || anyBrokerCatchingUp.getAsBoolean());
    }

    private static String describe(TopicCall call, TopicOutcome topic) {
        String size = topic.getPartitions() + " partition(s) of " + topic.getReplicationFactor() + " replica(s)";
        return switch (call.getKindCase()) {
            case CREATE -> "Created topic " + topic.getName() + " with " + size;
            case GROW -> "Grew topic " + topic.getName() + " to " + size;
            case ALTER ->
                "Altered topic " + topic.getName() + ": "
                        + describe(call.getAlter().getEdits());
            case ALTER_CLUSTER -> "Altered the cluster's settings: " + describe(call.getAlterCluster());
            case ALTER_BROKER ->
                "Altered broker " + call.getAlterBroker().getNodeId() + ": "
                        + describe(call.getAlterBroker().getEdits());
            case DELETE_NAME, DELETE_ID, KIND_NOT_SET -> "Deleted topic " + topic.getName();
        };
    }

    private static String describe(SettingEdits edits) {
        return Protos.decode(edits).toString();
    }
}
