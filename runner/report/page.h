/* The files in page/, which the build turns into these texts. The script is all of its .js files. */
#pragma once

extern const unsigned char cairn_page_html[], cairn_page_style[], cairn_page_script[];
