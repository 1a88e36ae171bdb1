document.title = "Lineway";
