package dev.millrace.client.internal.group;

import dev.millrace.client.CommittedOffset;
import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.ClusterView;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.ConsumeRequest;
import dev.millrace.proto.v1.ConsumeResponse;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.GroupSubscription;
import dev.millrace.proto.v1.Join;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One stay in a group, from joining until leaving or being dropped, over any number of calls and coordinators. Methods
 * are for the transport's thread unless they say otherwise.
 */
final class Membership implements CoordinatorStream.Owner, ClusterView.Listener {
    /** Work for the polling thread: grants to take up, or else to give up and then {@link #release}. */
    record Change(boolean isAssignment, List<Grant> grants) {}

    private static final Logger log = LoggerFactory.getLogger(Membership.class);

    private static final long CHECK_INTERVAL_MS = 1_000;

    private final Transport transport;
    private final ClusterView cluster;
    private final MemberSettings settings;
    private final IntSupplier streamNumbers;
    private final Runnable onNews;
    private final CoordinatorStream stream;
    private final Commits commits;
    private final Grants grants = new Grants();
    private final long startMs;

    private final Queue<Change> changes = new ConcurrentLinkedQueue<>();
    private final CompletableFuture<Failure> end = new CompletableFuture<>();
    private volatile long leaseEndMs = Long.MIN_VALUE;
    private volatile long polledAtMs;
    /** Set when the member begins to leave, or learns that it is out. */
    private volatile @Nullable Failure whyOut;

    private GroupSubscription subscription;
    private Transport.Timer timer = () -> {};
    private int memberEpoch;
    /** The last response of the present call that needs an ack, or 0. */
    private long unackedId;
    /** The present call began by claiming partitions that were revoked on an earlier one. */
    private boolean claimedRevoked;

    private boolean announcing;
    private boolean readyToLeave;

    /** On any thread. {@code onNews} tells the polling thread of a change, a lease or the end. */
    Membership(
            Transport transport,
            ClusterView cluster,
            MemberSettings settings,
            GroupSubscription subscription,
            IntSupplier streamNumbers,
            Runnable onNews) {
        this.transport = transport;
        this.cluster = cluster;
        this.settings = settings;
        this.subscription = subscription;
        this.streamNumbers = streamNumbers;
        this.onNews = onNews;
        this.stream = new CoordinatorStream(transport, cluster, settings, this);
        this.commits = new Commits(transport, stream, cluster.meters(), settings.commitTimeoutMs());
        this.startMs = transport.nowMs();
        this.polledAtMs = startMs;
    }

    void start() {
        cluster.addListener(this);
        stream.reopen();
        check();
    }

    /** On the polling thread. */
    void onPoll(long nowMs) {
        polledAtMs = nowMs;
    }

    /** On the polling thread. */
    @Nullable
    Change nextChange() {
        return whyOut == null ? changes.poll() : null;
    }

    /** On any thread: whether no other member can have been given this one's partitions. */
    boolean holdsLease(long nowMs) {
        return nowMs < leaseEndMs && whyOut == null;
    }

    /** On any thread: why the member is leaving or is out, if it is. */
    @Nullable
    Failure whyOut() {
        return whyOut;
    }

    /** On any thread. It never fails. */
    CompletableFuture<?> end() {
        return end;
    }

    /** On any thread: why the membership is over, if it is. */
    @Nullable
    Failure whyEnded() {
        return end.isDone() ? whyOut : null;
    }

    void subscribe(GroupSubscription other) {
        subscription = other;
        if (whyOut == null) {
            stream.send(ConsumeRequest.newBuilder().setSubscribe(other));
        }
    }

    /** Refused as a whole if any partition is not the member's. */
    CompletableFuture<@Nullable Void> commit(Map<TopicPartition, CommittedOffset> offsets, boolean evenIfStored) {
        Map<Grant, CommittedOffset> granted = new LinkedHashMap<>();
        for (var entry : offsets.entrySet()) {
            Grant grant = grants.get(entry.getKey());
            Failure out = whyOut;
            if (out != null || grant == null || !grant.takesCommits) {
                Failure refusal = notOwner(entry.getKey(), out == null ? "it is not assigned" : out.message());
                cluster.meters().onCommitFailed(refusal.code());
                return CompletableFuture.failedFuture(MillraceException.of(refusal, false));
            }
            granted.put(grant, entry.getValue());
        }
        return granted.isEmpty() ? CompletableFuture.completedFuture(null) : commits.add(granted, evenIfStored);
    }

    static Failure notOwner(TopicPartition partition, String cause) {
        return ErrorCode.STALE_MEMBER_EPOCH.because("this member cannot commit in " + partition + ": " + cause);
    }

    /** Lets others have revoked partitions, once the commits that were asked for have an outcome. */
    void release(List<Grant> revoked) {
        revoked.forEach(grant -> grant.takesCommits = false);
        commits.afterwards(() -> {
            grants.release(revoked);
            acknowledge();
        });
    }

    /** Leaves after the commits that were asked for. It waits no longer than a silent member would be kept. */
    void leave(String cause) {
        if (whyOut == null) {
            Failure why = ErrorCode.FENCED_MEMBER.because(cause);
            whyOut = why;
            finishAfterSilence(settings.sessionTimeoutMs(), why);
            commits.afterwards(() -> {
                if (!end.isDone()) {
                    finishAfterSilence(memberEpoch > 0 || stream.isOpen() ? settings.graceMs() : 0, why);
                    readyToLeave = true;
                    sendLeave();
                }
            });
        }
    }

    private void finishAfterSilence(long silenceMs, Failure why) {
        timer.cancel();
        timer = transport.schedule(Math.max(0, silenceMs - stream.silentForMs()), () -> finish(why));
    }

    private void sendLeave() {
        if (readyToLeave) {
            stream.halfClose();
        }
    }

    @Override
    public Join introduce() {
        commits.onUnanswered();
        unackedId = 0;
        claimedRevoked = grants.hasRevoked();
        Join.Builder join = settings.toJoin().setSubscription(subscription);
        join.getResumeBuilder()
                .setMemberEpoch(memberEpoch)
                .setStreamNumber(streamNumbers.getAsInt())
                .addAllOwned(grants.toOwned());
        return join.build();
    }

    @Override
    public void onLease(long endMs) {
        boolean hadRunOut = transport.nowMs() >= leaseEndMs;
        leaseEndMs = Math.max(leaseEndMs, endMs);
        if (hadRunOut) {
            onNews.run();
        }
    }

    @Override
    public void onNews(ConsumeResponse news) {
        if (memberEpoch == 0 && news.getMemberEpoch() > 0) {
            log.info("Joined group '{}' as {}", settings.group(), settings.memberId());
        }
        memberEpoch = Math.max(memberEpoch, news.getMemberEpoch());
        unackedId = Math.max(unackedId, news.getId());
        announce(false, grants.revoke(news.getRevokedList()));
        announce(false, grants.assign(news.getAssignedList()));
        announceReady();
        news.getCommitsList().forEach(commits::onResult);
        commits.sendNext();
        acknowledge();
        sendLeave();
    }

    private void announceReady() {
        announcing = false;
        announce(true, grants.takeReady(cluster));
    }

    private void announce(boolean isAssignment, List<Grant> changed) {
        if (!changed.isEmpty()) {
            changes.add(new Change(isAssignment, changed));
            onNews.run();
        }
    }

    /** An ack covers every response before it, so it waits until all that they revoked is let go of. */
    private void acknowledge() {
        if (grants.hasRevoked() || whyOut != null) {
            return;
        }
        if (claimedRevoked) {
            // The group may have changed its mind between the calls, and would then never learn that they were let go.
            claimedRevoked = false;
            stream.reopen();
        } else if (unackedId > 0) {
            stream.send(ConsumeRequest.newBuilder().setAck(unackedId));
            unackedId = 0;
        }
    }

    @Override
    public void onEnd(Error error) {
        Failure failure = ApiErrors.toFailure(error);
        // A stream that ends in good order looks like one that is cut, and both count as time-outs.
        boolean hasLeft = stream.wasHalfClosed() && failure.code() == ErrorCode.TIMED_OUT;
        // After a crash, the instance id stays taken until the dead member's session ends.
        boolean mayBeFreed = failure.code() == ErrorCode.INSTANCE_IN_USE
                && transport.nowMs() - startMs < settings.sessionTimeoutMs() + CHECK_INTERVAL_MS;
        if (hasLeft || !(error.getRetriable() || mayBeFreed)) {
            Failure out = whyOut;
            finish(out == null ? failure : out);
        }
    }

    @Override
    public void onLeaderChanged(TopicView topic, int partition) {
        stream.onLeaderChanged(topic, partition);
        if (grants.hasUnready() && !announcing) {
            announcing = true; // Once for a whole update.
            transport.execute(this::announceReady);
        }
    }

    @Override
    public void onTopicDeleted(TopicView topic) {}

    private void check() {
        long leftMs = polledAtMs + settings.processingTimeoutMs() - transport.nowMs();
        if (leftMs <= 0) {
            String cause = "it did not poll for " + settings.processingTimeoutMs()
                    + " ms; lower maxPollRecords, or raise processingTimeout";
            log.warn("Leaving group '{}' until the next poll: {}", settings.group(), cause);
            leave(cause);
            return;
        }
        if (grants.hasUnready()) {
            cluster.doubt();
        }
        timer = transport.schedule(Math.min(leftMs, CHECK_INTERVAL_MS), this::check);
    }

    private void finish(Failure why) {
        whyOut = why;
        timer.cancel();
        stream.close();
        cluster.removeListener(this);
        end.complete(why);
        commits.failAll(why.code().because("the member is out of its group: " + why.message()));
        onNews.run();
    }
}
