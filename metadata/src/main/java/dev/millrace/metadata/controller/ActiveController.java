package dev.millrace.metadata.controller;

import dev.millrace.metadata.ControllerSettings;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.metadata.state.Protos;
import dev.millrace.metadata.state.Records;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ChangeIsrs;
import dev.millrace.proto.peer.ControlReply;
import dev.millrace.proto.peer.ControlRequest;
import dev.millrace.proto.peer.IsrRefusals;
import dev.millrace.proto.peer.ProducerIdBlock;
import dev.millrace.raft.Quorum;
import dev.millrace.runtime.Link;

/** The controller for one Raft term. Nothing of it is kept when the term ends. */
final class ActiveController {
    private static final int PRODUCER_ID_BLOCK = 1000;

    private final int nodeId;
    private final Quorum quorum;
    private final ControllerSettings settings;
    private final Tenure tenure;
    private final Ledger ledger;
    private final LogReports reports;
    private final IsrDecisions isrs;
    private final NodeFiles files;
    private final HandOvers handOvers;
    private final Rebalancer rebalancer;
    private final ElectionCalls elections;
    private final BrokerCalls brokers;
    private final TopicCalls topics;
    private final OffsetsTopicUpkeep offsetsTopic;

    ActiveController(Controller.Parts parts, ClusterState committed, ControllerMeters meters) {
        nodeId = parts.nodeId();
        quorum = parts.quorum();
        settings = parts.settings();
        tenure = new Tenure(parts.loop());
        ledger = new Ledger(quorum, committed, meters);
        reports = new LogReports(tenure::nowMs);
        LeaderDecisions leaders = new LeaderDecisions(reports);
        isrs = new IsrDecisions(leaders);
        SettingDecisions topicSettings = new SettingDecisions(leaders);
        files = new NodeFiles(tenure, ledger, topicSettings, settings.leaseMs());
        handOvers = new HandOvers(tenure, ledger, leaders);
        rebalancer = new Rebalancer(tenure, ledger, handOvers, settings.rebalanceIntervalMs());
        elections = new ElectionCalls(tenure, ledger, reports, leaders, handOvers);
        brokers = new BrokerCalls(tenure, parts.peers(), settings, ledger, new BrokerDecisions(leaders, topicSettings));
        TopicDecisions topicDecisions = new TopicDecisions(parts.expectedBrokers(), topicSettings);
        topics = new TopicCalls(tenure, ledger, topicDecisions, brokers::anyCatchingUp);
        offsetsTopic = new OffsetsTopicUpkeep(parts, tenure, ledger, brokers::anyCatchingUp);
    }

    void takeOver(long term, int formerLeaderId, long silentMs) {
        // Even where it changes nothing, this entry gives the term an offset that brokers can be seen to reach.
        Draft draft = ledger.draft();
        int level = draft.state().formatLevel();
        draft.add(Records.formatLevel(level == 0 ? Records.FORMAT_LEVEL : level));
        ledger.propose(draft, "This node is the active controller for term " + term);
        files.take(nodeId, settings.file());
        brokers.takeOver(formerLeaderId, silentMs);
        handOvers.takeOver();
        rebalancer.start();
        offsetsTopic.start();
        new OfflineWarnings(tenure, ledger).start();
    }

    void handle(Link link, ControlRequest request) {
        Caller caller = new Caller(link, request.getSequence());
        switch (request.getKindCase()) {
            case REGISTER_BROKER -> {
                brokers.register(caller, request.getRegisterBroker());
                files.review();
            }
            case NODE_FILE -> files.take(caller.nodeId(), request.getNodeFile().getSettingsMap());
            case HEARTBEAT -> {
                if (brokers.heartbeat(caller.nodeId(), request.getHeartbeat())) {
                    offsetsTopic.review();
                    topics.brokerActivated();
                }
            }
            case STOP_BROKER -> brokers.stop(caller, request.getStopBroker());
            case CHANGE_ISRS -> changeIsrs(caller, request.getChangeIsrs());
            case REPORT_LOG_ENDS -> elections.takeReports(caller.nodeId(), request.getReportLogEnds());
            case RESIGN -> elections.resign(caller.nodeId(), request.getResign());
            case RESIGN_AS_LAST_RESORT ->
                elections.resignAsLastResort(caller.nodeId(), request.getResignAsLastResort());
            case DRAINED -> elections.drained(caller.nodeId(), request.getDrained());
            case ELECT_LEADERS -> elections.elect(caller, request.getElectLeaders());
            case TOPIC_CALL -> topics.handle(caller, request.getTopicCall());
            case RESERVE_PRODUCER_IDS -> reserveProducerIds(caller);
            case DESCRIBE_QUORUM ->
                caller.reply(Result.ok(Protos.encode(quorum.status())), ControlReply.Builder::setQuorum);
            case READ_COMMITTED_END ->
                quorum.confirmLeadership(end -> caller.reply(Result.ok(end), ControlReply.Builder::setCommittedEnd));
            case KIND_NOT_SET ->
                caller.reply(
                        ErrorCode.INVALID_REQUEST
                                .because("The controller does not know this request")
                                .asResult(),
                        (reply, nothing) -> reply);
        }
    }

    void linkClosed(int peerId) {
        brokers.linkClosed(peerId);
    }

    void committed(ClusterState state, MetadataChange change) {
        ledger.committed(state);
        reports.prune(ledger.state(), change);
        rebalancer.committed(change);
    }

    Tenure tenure() {
        return tenure;
    }

    void resign() {
        tenure.end();
    }

    private void changeIsrs(Caller caller, ChangeIsrs request) {
        Draft draft = ledger.draft();
        IsrRefusals refusals = isrs.change(draft, caller.nodeId(), request);
        ledger.propose(draft);
        ledger.afterCommit(() -> caller.reply(Result.ok(refusals), ControlReply.Builder::setIsrRefusals));
    }

    /** A request that is sent again takes another block, which only wastes the first. */
    private void reserveProducerIds(Caller caller) {
        Draft draft = ledger.draft();
        long first = draft.image().nextProducerId();
        ProducerIdBlock block = ProducerIdBlock.newBuilder()
                .setFirst(first)
                .setEnd(first + PRODUCER_ID_BLOCK)
                .build();
        draft.add(Records.nextProducerId(block.getEnd()));
        ledger.propose(draft);
        ledger.afterCommit(() -> caller.reply(Result.ok(block), ControlReply.Builder::setProducerIds));
    }
}
