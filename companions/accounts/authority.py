"""Which roles someone can give. It is asked again whenever a link or a key that they made is used."""

from companions.accounts.models import ApiKey, Person, Role

# None is the operator, on the command line.
Giver = Person | ApiKey | None


def roles_given_by(by: Giver, organization_id: int | None = None) -> list[Role]:
    """In that organization, or else in their own. These are also the roles that they can take away."""
    if by is None:
        return list(Role)
    at_home = organization_id in (None, by.organization_id)
    if isinstance(by, ApiKey):
        if by.revoked_at or by.person_id or not at_home:
            return []
        if by.from_operator:
            return list(Role)
        # A host app goes on managing members after the admin who made its key has left.
        return (roles_given_by(by.maker) if by.maker else []) or [Role.MEMBER]
    if not by.is_active:
        return []
    if by.role == Role.PLATFORM_ADMIN and (at_home or by.is_staff):
        return list(Role)
    if by.role == Role.ORGANIZATION_ADMIN and at_home:
        return [Role.MEMBER, Role.ORGANIZATION_ADMIN]
    # A member sees nobody else's facts, so staff gain nothing by making one.
    return [Role.MEMBER] if by.is_staff else []


def outranks(by: Giver, person: Person) -> bool:
    """Staff rank as platform admins, whatever their role."""
    return (Role.PLATFORM_ADMIN if person.is_staff else person.role) in roles_given_by(by, person.organization_id)


def may_delete(by: Giver, person: Person) -> bool:
    """A key that reaches an admin or staff deletes them only if its maker could."""
    if isinstance(by, ApiKey):
        return by.from_operator or not person.is_privileged or (by.maker is not None and may_delete(by.maker, person))
    return by == person or outranks(by, person)
