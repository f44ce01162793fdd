package dev.millrace.coordinator.classic;

/**
 * The outcome of a round of joins.
 *
 * @param protocol empty if it has no members
 * @param leaderId of the member that assigns, which may since have gone
 */
record Generation(int number, String protocol, String leaderId) {
    static final Generation NONE = new Generation(0, "", "");

    Generation next(String newProtocol, String newLeaderId) {
        return new Generation(number + 1, newProtocol, newLeaderId);
    }

    Generation ledBy(String memberId) {
        return new Generation(number, protocol, memberId);
    }

    boolean isLedBy(Member member) {
        return leaderId.equals(member.id);
    }
}
