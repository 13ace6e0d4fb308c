package dev.synod.internal.membership.discovery;

import dev.synod.internal.membership.ChangeProgress;
import dev.synod.internal.membership.Lineage;
import dev.synod.internal.membership.Roster;
import dev.synod.internal.membership.identity.DiskGeneration;
import dev.synod.paxos.Message;
import dev.synod.paxos.ProcessId;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What nodes tell each other about themselves, periodically and whenever it changes.
 *
 * @param asks whether the sender wants a Hello in return
 * @param incarnation the sender's
 * @param answers the incarnation whose Hello this one answers, or 0
 * @param sentAt on the sender's clock
 * @param askedAt the {@code sentAt} of the Hello that this one answers, or 0
 * @param configured the voters in the sender's configuration file, and the backup it is from
 * @param cluster the id of the roster that the sender has stored, or 0
 * @param confirmed whether all founders are known to have stored that roster
 * @param roster the roster itself, if the recipient may need it
 * @param addresses where the sender reaches each voter
 * @param unserved hashes of the groups that some voter is in trouble with, and the sender cannot
 *     serve
 * @param wallClock the sender's, in microseconds since 1970
 * @param vouches whether the sender takes the node that it answers for the process of that id
 * @param attestation what an operator says through the sender
 */
public record Hello(
    ProcessId sender,
    ProtocolVersion protocol,
    String address,
    boolean asks,
    long incarnation,
    long answers,
    long sentAt,
    long askedAt,
    List<String> configured,
    long cluster,
    boolean confirmed,
    long version,
    Optional<Roster> roster,
    List<DiskGeneration> generations,
    Map<String, String> addresses,
    ProcessId leader,
    ChangeProgress progress,
    List<Integer> unserved,
    long wallClock,
    Lineage lineage,
    Credentials credentials,
    boolean vouches,
    Optional<Attestation> attestation)
    implements Message, MembershipInput {}
