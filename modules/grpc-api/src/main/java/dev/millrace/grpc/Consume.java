package dev.millrace.grpc;

import dev.millrace.broker.Logs;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Offset;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.Commit;
import dev.millrace.proto.v1.CommitResult;
import dev.millrace.proto.v1.ConsumeRequest;
import dev.millrace.proto.v1.ConsumeResponse;
import dev.millrace.proto.v1.GroupPartition;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import dev.millrace.service.Service;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** One {@code Consume} call: the client's side of a member. */
final class Consume {
    /** No more requests are read while this much is unanswered. */
    static final long BACKLOG_BYTES_MAX = 4 << 20;

    /** What even the smallest request counts for. */
    static final int REQUEST_BYTES_MIN = 4 << 10;

    /** A leader that has failed is replaced sooner. One that is out of reach for this long may serve other nodes. */
    static final long CUT_OFF_MS_MAX = 5000;

    private static final long REACH_CHECK_MS = 1000;
    private static final long POLL_WAIT_MS = 2000;
    private static final long CHECK_MS = 200;

    private static final Failure NOT_OWNED = ErrorCode.STALE_MEMBER_EPOCH.because(
            "the member does not own the partition; commit before acknowledging its revocation");

    /** The answer to a ping or a commit. It is worded as it leaves. */
    private record Reply(int requestBytes, Consumer<ConsumeResponse.Builder> content) {}

    private final Loop loop;
    private final Logs logs;
    private final TopicLookup topics;
    private final Call<ConsumeResponse> call;
    private final Terms terms;
    private final Feed feed;
    private final Agent agent;
    private final Window window;
    private final Queue<Reply> replies = new ArrayDeque<>();
    private long backlogBytes;
    private long heardMs;
    private long cutOffMs;
    private int sentEpoch;
    private boolean reading;

    private Consume(Service service, TopicLookup topics, Call<ConsumeResponse> call, Terms terms) {
        this.loop = service.loop();
        this.logs = service.routedLogs();
        this.topics = topics;
        this.call = call;
        this.terms = terms;
        feed = new Feed(service, call, new Feed.Style(terms.wantsBatches(), terms.maxBytes(), false), call::wakeSoon);
        agent = new Agent(service, call, terms, feed);
        window = new Window(loop, terms);
        heardMs = loop.nowMs();
    }

    static void start(Service service, TopicLookup topics, Call<ConsumeResponse> call) {
        call.onStop(() -> call.fail(Call.STOPPING, false));
        call.onRequest(bytes -> {
            ConsumeRequest first = RequestBytes.parse(bytes, ConsumeRequest.getDefaultInstance());
            BadRequest.unless(first.hasJoin(), "the first request must be a join");
            new Consume(service, topics, call, Terms.of(first.getJoin())).join();
        });
        call.readRequest();
    }

    private void join() {
        call.onEnd(feed::close);
        for (GroupPartition owned : terms.join().getResume().getOwnedList()) {
            agent.claims.inherit(GroupFields.owned(topics, owned), owned.getTopic());
        }
        Timer checks = loop.repeat(CHECK_MS, () -> call.guarded(this::checkTimes));
        call.onEnd(() -> {
            checks.cancel();
            agent.leave(terms.graceMs(), () -> {});
        });
        if (!terms.join().getAssignmentsOnly()) {
            call.onEnd(loop.repeat(REACH_CHECK_MS, () -> call.guarded(this::checkReach))::cancel);
        }
        call.onRequest(this::received);
        call.onRoom(this::advance);
        call.onStop(() -> agent.giveUp(Call.STOPPING));
        call.onLastRequest(() -> agent.leave(0, () -> {
            replies.forEach(reply -> send(reply.content));
            call.finish();
        }));
        agent.heartbeats.sendSoon();
    }

    private void received(ByteBuf bytes) {
        reading = false;
        heardMs = loop.nowMs();
        int weightBytes = Math.max(REQUEST_BYTES_MIN, bytes.readableBytes());
        backlogBytes += weightBytes;
        ConsumeRequest request = RequestBytes.parse(bytes, ConsumeRequest.getDefaultInstance());
        switch (request.getKindCase()) {
            case ACK -> acknowledge(request.getAck(), weightBytes);
            case COMMIT -> commit(request.getCommit(), weightBytes);
            case PING -> replies.add(new Reply(weightBytes, response -> response.setLeaseMs(leaseMs())));
            case SUBSCRIBE -> {
                agent.heartbeats.subscribe(GroupFields.subscription(request.getSubscribe()));
                backlogBytes -= weightBytes;
            }
            case JOIN -> throw new BadRequest("only the first request can be a join; to change topics, subscribe");
            case KIND_NOT_SET -> throw new BadRequest("the request is empty; give an ack, commit, subscribe or ping");
        }
        call.wakeSoon();
        readOn();
    }

    private void acknowledge(long id, int weightBytes) {
        Window.Receipt receipt = window.acknowledge(id);
        call.markWriting();
        agent.commits.addAutomatic(terms.join().getManualCommit() ? Map.of() : receipt.offsets(), () -> {
            backlogBytes -= weightBytes;
            call.wakeSoon();
        });
        if (!receipt.revoked().isEmpty()) {
            agent.claims.release(receipt.revoked());
        }
    }

    private void commit(Commit commit, int weightBytes) {
        var change = OffsetChange.setting(topics, commit.getOffsetsList());
        change.refuseUnless(agent.claims::mayCommit, NOT_OWNED);
        call.markWriting();
        agent.commits.add(change.offsets(), failures -> {
            CommitResult result = CommitResult.newBuilder()
                    .setCommitId(commit.getCommitId())
                    .addAllErrors(change.errors(failures))
                    .build();
            replies.add(new Reply(weightBytes, response -> response.addCommits(result)));
            call.wakeSoon();
        });
    }

    private void readOn() {
        if (!reading && backlogBytes < BACKLOG_BYTES_MAX) {
            reading = true;
            call.readRequest();
        }
    }

    /** Answers whether the member goes on. Asked before each send too: after a pause, the timer may not have run yet. */
    private boolean checkTimes() {
        if (!reading && call.hasRoom()) {
            heardMs = loop.nowMs(); // It is this node that is not listening.
        }
        if (agent.isDeparting()) {
            return false;
        } else if (agent.heartbeats.leaseLeftMs() <= 0) {
            agent.giveUp(ErrorCode.COORDINATOR_NOT_AVAILABLE.because("this node has not heard from the group's "
                    + "coordinator within the session of " + terms.sessionTimeoutMs() + " ms; try another"));
        } else if (terms.join().getSessionTimeoutMs() > 0 && loop.nowMs() - heardMs >= terms.sessionTimeoutMs()) {
            agent.expel("it sent nothing for its session_timeout_ms of " + terms.sessionTimeoutMs() + "; ping sooner");
        } else if (window.ackTimeLeftMs() <= 0) {
            agent.expel("it left a response unacknowledged for its ack_timeout_ms of " + terms.ackTimeoutMs());
        }
        return !agent.isDeparting();
    }

    /** A member must not keep from the others a partition that its node cannot read. */
    private void checkReach() {
        cutOffMs = agent.owned().stream().anyMatch(logs::isCutOffFrom) ? cutOffMs + REACH_CHECK_MS : 0;
        if (cutOffMs > CUT_OFF_MS_MAX && !agent.isDeparting()) {
            agent.giveUp(ErrorCode.LEADER_NOT_AVAILABLE.because("this node has not reached the leader of one of the "
                    + "member's partitions for " + CUT_OFF_MS_MAX + " ms; try another"));
        }
    }

    private int leaseMs() {
        long leaseMs = agent.isDeparting() ? 0 : Math.min(agent.heartbeats.leaseLeftMs(), window.ackTimeLeftMs());
        return (int) (terms.graceMs() > 0 ? Math.min(leaseMs, terms.graceMs()) : leaseMs);
    }

    private void advance() {
        if (!agent.heartbeats.hasJoined() || !checkTimes()) {
            return;
        }
        Claims claims = agent.claims;
        while (claims.hasChanges() && call.hasRoom()) {
            tell(claims::tellChanges);
        }
        while (!replies.isEmpty() && call.hasRoom()) {
            backlogBytes -= replies.element().requestBytes;
            send(replies.remove().content);
        }
        if (sentEpoch != agent.heartbeats.ref().epoch() && !claims.isPlacing() && call.hasRoom()) {
            send(response -> {});
        }
        if (claims.hasTroubles() && window.hasRoom() && call.hasRoom()) {
            tell(claims::tellTroubles);
            call.wakeSoon();
        }
        if (!terms.join().getAssignmentsOnly()) {
            deliver();
        }
        readOn();
    }

    private void deliver() {
        if (feed.hasUnsent() && window.hasRoom() && call.hasRoom()) {
            feed.sendSome(window.responseBytes(), this::sendRecords);
            call.wakeSoon();
        } else if (!feed.isEmpty()) {
            feed.poll(1, window.responseBytes(), POLL_WAIT_MS);
        }
    }

    private void tell(BiConsumer<ConsumeResponse.Builder, Window.Receipt> news) {
        send(response -> {
            var receipt = new Window.Receipt();
            news.accept(response, receipt);
            response.setId(window.add(receipt, 0));
        });
    }

    private void sendRecords(List<Feed.Entry> entries) {
        send(response -> {
            var receipt = new Window.Receipt();
            int sizeBytes = 0;
            for (Feed.Entry entry : entries) {
                response.addPartitions(entry.records());
                sizeBytes += entry.records().getSerializedSize();
                Bookmark bookmark = entry.bookmark();
                receipt.offsets()
                        .put(
                                bookmark.partition,
                                new Offset(bookmark.offset(), bookmark.history().lastEpoch(), ""));
            }
            response.setId(window.add(receipt, sizeBytes));
        });
    }

    private void send(Consumer<ConsumeResponse.Builder> content) {
        MemberRef member = agent.heartbeats.ref();
        sentEpoch = member.epoch();
        ConsumeResponse.Builder response =
                ConsumeResponse.newBuilder().setMemberId(member.memberId()).setMemberEpoch(member.epoch());
        content.accept(response);
        call.send(response.build());
    }
}
