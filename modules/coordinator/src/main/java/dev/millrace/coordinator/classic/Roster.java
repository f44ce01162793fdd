package dev.millrace.coordinator.classic;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import com.google.protobuf.ByteString;
import dev.millrace.coordinator.group.Group.Subscriptions;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A group's members, oldest first, with running totals so that one member's change does not cost a look at all. */
final class Roster {
    private final Map<String, Member> byId = new LinkedHashMap<>();
    private final Map<String, Member> byInstance = new HashMap<>();
    private final Multiset<String> offers = LinkedHashMultiset.create();
    private final Multiset<String> topics = LinkedHashMultiset.create();
    private final Set<String> changedIds = new LinkedHashSet<>();
    private int opaqueMembers;
    private long sizeBytes;

    Collection<Member> members() {
        return byId.values();
    }

    int size() {
        return byId.size();
    }

    /** Of profiles and assignments. */
    long sizeBytes() {
        return sizeBytes;
    }

    @Nullable
    Member withId(String memberId) {
        return byId.get(memberId);
    }

    @Nullable
    Member withInstance(@Nullable String instanceId) {
        return instanceId == null ? null : byInstance.get(instanceId);
    }

    /** The member that a caller says it is. */
    Result<Member> identify(String memberId, @Nullable String instanceId) {
        Member member = instanceId == null ? byId.get(memberId) : byInstance.get(instanceId);
        if (member == null) {
            return ErrorCode.UNKNOWN_MEMBER
                    .because("the group has no member " + Text.quote(memberId) + "; join it anew")
                    .asResult();
        }
        if (!member.id.equals(memberId)) {
            return ErrorCode.FENCED_INSTANCE
                    .because("member " + Text.quote(member.id) + " has taken over this group.instance.id")
                    .asResult();
        }
        return Result.ok(member);
    }

    void add(Member member) {
        byId.put(member.id, member);
        enter(member);
    }

    void remove(Member member) {
        byId.remove(member.id);
        withdraw(member);
        member.endSession();
    }

    void update(Member member, Profile profile) {
        if (!profile.equals(member.profile)) {
            withdraw(member);
            member.profile = profile;
            enter(member);
        }
    }

    void assign(Member member, ByteString assignment) {
        if (!assignment.equals(member.assignment)) {
            sizeBytes += assignment.size() - member.assignment.size();
            member.assignment = assignment;
            changedIds.add(member.id);
        }
    }

    /** The ids of the members that have come, changed or gone since the last call. */
    List<String> takeChanges() {
        List<String> ids = List.copyOf(changedIds);
        changedIds.clear();
        return ids;
    }

    /** Whether every member, bar the one that it is to replace, offers one of the profile's protocols. */
    boolean sharesProtocolWith(Profile profile, @Nullable Member replaced) {
        List<String> withdrawn = replaced == null ? List.of() : replaced.profile.protocolNames();
        int others = replaced == null ? size() : size() - 1;
        return profile.protocolNames().stream()
                .anyMatch(name -> offers.count(name) - (withdrawn.contains(name) ? 1 : 0) == others);
    }

    /** Each member votes for its favourite among the protocols that all offer. A tie goes to the oldest voter. */
    String electProtocol() {
        Multiset<String> votes = LinkedHashMultiset.create();
        for (Member member : members()) {
            member.profile.protocolNames().stream()
                    .filter(name -> offers.count(name) == size())
                    .findFirst()
                    .ifPresent(votes::add);
        }
        return Collections.max(votes.elementSet(), Comparator.comparingInt(votes::count));
    }

    /** What the members read, if they are consumers. */
    Subscriptions subscriptions() {
        return new Subscriptions(new LinkedHashSet<>(topics.elementSet()), opaqueMembers > 0);
    }

    private void enter(Member member) {
        Subscriptions subscriptions = member.profile.subscriptions();
        topics.addAll(subscriptions.topics());
        opaqueMembers += subscriptions.opaque() ? 1 : 0;
        offers.addAll(member.profile.protocolNames());
        sizeBytes += member.profile.sizeBytes() + member.assignment.size();
        if (member.profile.instanceId() != null) {
            byInstance.put(member.profile.instanceId(), member);
        }
        changedIds.add(member.id);
    }

    private void withdraw(Member member) {
        Subscriptions subscriptions = member.profile.subscriptions();
        subscriptions.topics().forEach(topics::remove);
        opaqueMembers -= subscriptions.opaque() ? 1 : 0;
        member.profile.protocolNames().forEach(offers::remove);
        sizeBytes -= member.profile.sizeBytes() + member.assignment.size();
        if (member.profile.instanceId() != null) {
            byInstance.remove(member.profile.instanceId());
        }
        changedIds.add(member.id);
    }
}
