/** How the hook's denial of a command begins. The model can fix such a command, so it is not a denied permission. */
export const HOOK_DENIAL_MESSAGE = 'stuckwatch denied this command, as it could hang.';
