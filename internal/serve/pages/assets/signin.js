// Conveniences only: the sign-in page works without this file.
"use strict";
{
  const form = document.querySelector(".sign-in form");
  // The server never sees a link's fragment, but its redirect inherits the form's.
  form.action = location.origin + "/sign-in" + location.hash;

  // A browser sends the password of a bookmark only when challenged with Basic, which would hide this page.
  const { password } = new URL(document.URL);
  if (password && "firstTry" in form.dataset) {
    form.elements.token.value = decodeURIComponent(password);
    form.submit();
  }
}
