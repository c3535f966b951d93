// Under `bailiff view` nobody has a token to type, so a new tab gets it from one that is open.

import { isViewing, signedInToken, signInToView } from "./session.js";

/** @param {() => void} onSignedIn */
export function shareViewing(onSignedIn) {
  const channel = new BroadcastChannel("bailiff.viewing");
  const needsToken = () => !isViewing() && signedInToken() === null;
  channel.addEventListener("message", ({ data: token }) => {
    if (token === null) {
      if (isViewing() && signedInToken() !== null) channel.postMessage(signedInToken());
    } else if (needsToken()) {
      signInToView(token);
      onSignedIn();
    }
  });
  if (needsToken()) channel.postMessage(null);
}
