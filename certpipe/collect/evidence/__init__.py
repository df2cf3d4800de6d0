"""What the replies prove. Nothing here makes a request, or reads the store."""
